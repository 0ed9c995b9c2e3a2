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
)

// LogFile is where a command's output goes in its folder of results.
const LogFile = "pollux.log"

// killAfter is how long a command has between SIGTERM and SIGKILL.
const killAfter = 800 * time.Millisecond

type commandError struct {
	cause        error
	script, tail string
	log          *File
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

// execute runs the script in a process group of its own, none of which outlives it.
func (s *sandbox) execute(c command) error {
	output, toOutput, err := os.Pipe()
	if err != nil {
		return err
	}
	defer output.Close()
	cmd := exec.CommandContext(s.Context, bash(), "--noprofile", "--norc", "-euo", "pipefail", "-c", c.Script, "bash")
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = s.work, s.env, toOutput, toOutput
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel, cmd.WaitDelay = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }, killAfter
	var turn sync.Locker = &starting
	if len(s.staged) == 0 {
		turn = starting.RLocker()
	}
	turn.Lock()
	err = cmd.Start()
	turn.Unlock()
	if err = errors.Join(err, toOutput.Close()); err != nil {
		return err
	}
	var tail string
	logged := make(chan error, 1)
	go func() {
		var err error
		tail, err = s.keepLog(output, c.Secrets)
		_ = output.Close() // a command whose log cannot be kept must not block on it
		logged <- err
	}()
	err = cmd.Wait()
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)     // usually nobody is left
	_ = output.SetReadDeadline(time.Now().Add(time.Second)) // but a daemon may have left the group
	if logErr := <-logged; logErr != nil {
		return logErr
	}
	if err == nil {
		return nil
	}
	if s.Context.Err() != nil {
		err = context.Cause(s.Context)
	}
	return &commandError{err, c.Script, tail, s.log}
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
	lines := bufio.NewReader(output)
	if first, _ := lines.Peek(1); len(first) == 0 {
		return "", nil
	}
	var masked [][]byte
	for _, name := range secrets {
		masked = append(masked, bytes.FieldsFunc([]byte(os.Getenv(name)), func(r rune) bool { return r == '\n' })...)
	}
	slices.SortFunc(masked, func(a, b []byte) int { return len(b) - len(a) })
	var last []string
	blob, err := s.files.cache.Write(func(w io.Writer) (err error) {
		for ended := error(nil); ended == nil && err == nil; {
			var line []byte
			line, ended = lines.ReadBytes('\n')
			for _, secret := range masked {
				line = bytes.ReplaceAll(line, secret, []byte("***"))
			}
			if len(line) > 0 {
				last = append(last[max(0, len(last)-tailLines+1):], string(line[max(0, len(line)-tailWidth):]))
				s.Log.Debug("output", "line", strings.TrimSpace(last[len(last)-1]))
			}
			_, err = w.Write(line)
		}
		return err
	})
	if err == nil {
		s.log = &File{Name: LogFile, Blob: blob}
	}
	return strings.Join(last, ""), err
}
