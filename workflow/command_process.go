package workflow

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/pollux/pollux/artifacts"
)

// LogFile is where a command's output goes in its folder of results.
const LogFile = "pollux.log"

// killAfter is how long a command has between SIGTERM and SIGKILL.
const killAfter = 800 * time.Millisecond

type commandError struct {
	cause        error
	script, tail string
}

func (e *commandError) Unwrap() error { return e.cause }

func (e *commandError) Error() string {
	indent := func(text string) string {
		return "\n    " + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n    ")
	}
	text := fmt.Sprintf("the command failed: %v%s", e.cause, indent(e.script))
	if e.tail != "" {
		text += "\n  the end of its log:" + indent(e.tail)
	}
	return text
}

// starting is held to start a command. A child that another task forked while our
// inputs were being copied holds them open for writing until it has started, and till
// then none can be run as a script. So a command with inputs waits for all earlier starts.
var starting sync.RWMutex

// runScript runs a script in a process group of its own, none of which outlives it. read gets its output and errors.
func runScript(ctx context.Context, script, folder string, env []string, turn sync.Locker, peak *int64, read func(io.Reader) error) (runErr, err error) {
	output, toOutput, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer output.Close()
	cmd := exec.CommandContext(ctx, bash(), "--noprofile", "--norc", "-euo", "pipefail", "-c", script, "bash")
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = folder, env, toOutput, toOutput
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel, cmd.WaitDelay = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }, killAfter
	groups := reaper()
	turn.Lock()
	err = cmd.Start()
	turn.Unlock()
	if err = errors.Join(err, toOutput.Close()); err != nil {
		return nil, err
	}
	fmt.Fprintln(groups, cmd.Process.Pid, "live")
	done := make(chan error, 1)
	go func() {
		done <- read(output)
		_ = output.Close() // a command whose log cannot be kept must not block on it
	}()
	if runErr = cmd.Wait(); runErr != nil && ctx.Err() != nil {
		runErr = context.Cause(ctx)
	}
	if cmd.ProcessState != nil {
		*peak = PeakMemory(cmd.ProcessState)
	}
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)     // usually nobody is left
	_ = output.SetReadDeadline(time.Now().Add(time.Second)) // but a daemon may have left the group
	fmt.Fprintln(groups, cmd.Process.Pid)
	return runErr, <-done
}

// reaper returns a pipe to a process that kills the live groups when the pipe closes,
// which it does however Pollux ends. Without it, a command would outlast a kill -9.
var reaper = sync.OnceValue(func() io.Writer {
	cmd := exec.Command(bash(), "--noprofile", "--norc", "-c",
		`while read -r id live; do if [ "$live" ]; then groups[id]=1; else unset "groups[id]"; fi; done; for id in "${!groups[@]}"; do kill -KILL -- "-$id"; done`)
	cmd.Env, cmd.Dir, cmd.SysProcAttr = []string{}, "/", &syscall.SysProcAttr{Setpgid: true}
	pipe, err := cmd.StdinPipe()
	if err != nil || cmd.Start() != nil {
		return io.Discard
	}
	return pipe
})

func (s *sandbox) execute(c command) error {
	var turn sync.Locker = &starting
	if len(s.staged) == 0 {
		turn = starting.RLocker()
	}
	var tail string
	runErr, err := runScript(s.Context, c.Script, s.work, s.env, turn, &s.commandPeak, func(output io.Reader) (err error) {
		tail, err = s.keepLog(output, c.Secrets)
		return err
	})
	if err == nil && runErr != nil {
		return &commandError{runErr, c.Script, tail}
	}
	return err
}

// probe returns what a tool's command prints where the stage's command would run.
func probe(ctx context.Context, cache *artifacts.Cache, script string, env []string) ([]byte, error) {
	folder, err := cache.Scratch()
	if err != nil {
		return nil, err
	}
	defer artifacts.RemoveScratch(folder)
	var output bytes.Buffer
	runErr, err := runScript(ctx, script, folder, env, starting.RLocker(), new(int64), artifacts.CopyTo(&output))
	return output.Bytes(), errors.Join(runErr, err)
}

var bash = sync.OnceValue(func() string {
	if path, err := exec.LookPath("bash"); err == nil {
		return path
	}
	return "bash" // and starting it says that there is none
})

// keepLog stores any output with the secrets masked, and returns its last lines.
func (s *sandbox) keepLog(output io.Reader, secrets []string) (tail string, err error) {
	const tailLines, tailWidth = 20, 400
	buffered := bufio.NewReader(output)
	if first, _ := buffered.Peek(1); len(first) == 0 {
		return "", nil
	}
	var masked [][]byte
	for _, name := range secrets {
		// In pieces too, as a log has lines, and a shell's trace or JSON breaks a text at its quotes.
		pieces := bytes.FieldsFunc([]byte(os.Getenv(name)), func(r rune) bool { return strings.ContainsRune("\n\r'\"\\", r) })
		masked = append(masked, slices.DeleteFunc(pieces, func(piece []byte) bool { return len(piece) < 4 && len(pieces) > 1 })...)
	}
	slices.SortFunc(masked, func(a, b []byte) int { return len(b) - len(a) })
	var last []string
	blob, err := s.files.cache.Write(func(w io.Writer) (err error) {
		lines := bufio.NewScanner(buffered)
		lines.Buffer(nil, 2*longestLogLine)
		for lines.Split(splitLog); err == nil && lines.Scan(); {
			line := lines.Bytes()
			for _, secret := range masked {
				line = bytes.ReplaceAll(line, secret, []byte("***"))
			}
			last = append(last[max(0, len(last)-tailLines+1):], string(line[max(0, len(line)-tailWidth):]))
			s.Log.Debug("output", "line", strings.TrimSpace(last[len(last)-1]))
			_, err = w.Write(line)
		}
		return err
	})
	if err == nil {
		s.mu.Lock()
		s.log = &File{Name: LogFile, Blob: blob}
		s.mu.Unlock()
	}
	return strings.Join(last, ""), err
}

const longestLogLine = 16 << 20

// splitLog ends a line at a progress bar's carriage return too, and keeps the ends.
func splitLog(data []byte, atEOF bool) (int, []byte, error) {
	end := bytes.IndexAny(data, "\r\n") + 1
	if end == 0 && (atEOF || len(data) >= longestLogLine) {
		end = len(data)
	}
	if end == 0 {
		return 0, nil, nil
	}
	return end, data[:end], nil
}
