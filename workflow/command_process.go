package workflow

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/pollux/pollux/artifacts"
)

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
	runErr = cmd.Wait()
	if runErr != nil && ctx.Err() != nil {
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
