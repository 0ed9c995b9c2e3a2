package workflow

import (
	"bufio"
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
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

// A sandbox is the private folders of one attempt at a command.
type sandbox struct {
	*Job
	root   string
	env    []string
	staged map[string]artifacts.Stamp
}

// Run runs the script on copies of its inputs, and stores what it leaves in $out.
func (c command) Run(job *Job) error {
	root, err := job.files.cache.Scratch()
	if err != nil {
		return err
	}
	defer artifacts.RemoveScratch(root)
	if root, err = filepath.Abs(root); err != nil {
		return err
	}
	box := &sandbox{Job: job, root: root, staged: map[string]artifacts.Stamp{}}
	if err := box.prepare(c); err != nil {
		return err
	}
	runErr := box.execute(c.Script)
	tail, err := box.keepLog(c.Secrets)
	if runErr != nil {
		return &commandError{runErr, c.Script, tail, job.log}
	}
	if err != nil {
		return err
	}
	for path, before := range box.staged {
		// Reading may link to a file, and so alter its change time; and deleting a copy harms nothing.
		if now, err := artifacts.StampOf(path); err == nil && (now.Modified != before.Modified || now.Size != before.Size) {
			name, _ := filepath.Rel(box.path("in"), path)
			return fmt.Errorf("the command wrote to its input %s, so nothing was stored; the original is unharmed. Copy it to the working folder first", name)
		}
	}
	return box.collect()
}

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

func (s *sandbox) path(name string) string { return filepath.Join(s.root, name) }

func (s *sandbox) prepare(c command) error {
	cpus := strconv.Itoa(s.cores)
	s.env = []string{
		"out=" + s.path("out"), "TMPDIR=" + s.path("tmp"), "LANG=C.UTF-8", "cpus=" + cpus,
		"OMP_NUM_THREADS=" + cpus, "OPENBLAS_NUM_THREADS=" + cpus, "MKL_NUM_THREADS=" + cpus,
		"PYTHONDONTWRITEBYTECODE=1",
	}
	for _, name := range slices.Concat([]string{"PATH", "HOME"}, slices.Collect(maps.Keys(c.Env)), c.Secrets) {
		if value, set := os.LookupEnv(name); set {
			s.env = append(s.env, name+"="+value)
		}
	}
	for name, value := range c.With {
		s.env = append(s.env, name+"="+value)
	}
	for _, folder := range []string{"out", "tmp", "work"} {
		if err := os.Mkdir(s.path(folder), 0o777); err != nil {
			return err
		}
	}
	if err := s.files.fetch(s.Context, s.task.files()); err != nil {
		return err
	}
	for name, input := range s.task.Inputs {
		path, err := s.stage(s.path("in/"+name), input)
		if err != nil {
			return err
		}
		s.env = append(s.env, name+"="+path)
	}
	return nil
}

// stage copies an input into a folder, and returns the path that the command gets.
func (s *sandbox) stage(folder string, input Input) (string, error) {
	for _, member := range input {
		if err := os.MkdirAll(filepath.Join(folder, member.Label), 0o777); err != nil {
			return "", err
		}
		for _, file := range member.Files {
			err := s.create(filepath.Join(folder, member.Label, file.Name), func(w io.Writer) error { return s.files.read(s.Context, file, artifacts.CopyTo(w)) })
			if err != nil {
				return "", err
			}
		}
	}
	if input[0].Label != "" {
		return folder, s.create(filepath.Join(folder, "index.tsv"), input.writeIndex)
	}
	if input[0].Lone {
		return filepath.Join(folder, input[0].Files[0].Name), nil
	}
	return folder, nil
}

// create writes a read-only copy, executable in case it is a script. Its time is
// set far back, so that any write shows, however soon.
func (s *sandbox) create(path string, write func(io.Writer) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o555)
	if err != nil {
		return err
	}
	longAgo := time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)
	if err := errors.Join(write(f), f.Close(), os.Chtimes(path, longAgo, longAgo)); err != nil {
		return err
	}
	s.staged[path], err = artifacts.StampOf(path)
	return err
}

// writeIndex writes a row for each member: its subfolder, then its gathered values.
func (input Input) writeIndex(out io.Writer) error {
	rows := [][]string{{"folder"}}
	for _, member := range input {
		for _, s := range member.Sweep {
			if !slices.Contains(rows[0][1:], s.Name) {
				rows[0] = append(rows[0], s.Name)
			}
		}
	}
	for _, member := range input {
		row := append([]string{member.Label}, make([]string, len(rows[0])-1)...)
		for _, s := range member.Sweep {
			row[1+slices.Index(rows[0][1:], s.Name)] = s.Value
		}
		rows = append(rows, row)
	}
	w := csv.NewWriter(out)
	w.Comma = '\t'
	return w.WriteAll(rows)
}

// starting lets one command start at a time. A child that another task forked while
// our script was being copied holds it open for writing, so that it cannot run, until
// that child has started: and by then it has.
var starting sync.Mutex

// execute runs the script in a process group of its own, none of which outlives it.
func (s *sandbox) execute(script string) error {
	log, err := os.Create(s.path("log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.CommandContext(s.Context, "bash", "--noprofile", "--norc", "-euo", "pipefail", "-c", script)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = s.path("work"), s.env, log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel, cmd.WaitDelay = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }, killAfter
	starting.Lock()
	err = cmd.Start()
	starting.Unlock()
	if err != nil {
		return err
	}
	err = cmd.Wait()
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // usually nobody is left
	if s.Context.Err() != nil && err != nil {
		return context.Cause(s.Context)
	}
	return err
}

// keepLog stores the log with the secrets masked, and returns its last lines.
func (s *sandbox) keepLog(secrets []string) (tail string, err error) {
	const tailLines, tailWidth = 20, 400
	log, err := os.Open(s.path("log"))
	if err != nil {
		return "", err
	}
	defer log.Close()
	if info, err := log.Stat(); err != nil || info.Size() == 0 {
		return "", err
	}
	var masked [][]byte
	for _, name := range secrets {
		masked = append(masked, bytes.FieldsFunc([]byte(os.Getenv(name)), func(r rune) bool { return r == '\n' })...)
	}
	slices.SortFunc(masked, func(a, b []byte) int { return len(b) - len(a) })
	var last []string
	blob, err := s.files.cache.Write(func(w io.Writer) error {
		for lines := bufio.NewReader(log); ; {
			line, readErr := lines.ReadBytes('\n')
			for _, secret := range masked {
				line = bytes.ReplaceAll(line, secret, []byte("***"))
			}
			last = append(last[max(0, len(last)-tailLines):], string(line[max(0, len(line)-tailWidth):]))
			if _, err := w.Write(line); err != nil || errors.Is(readErr, io.EOF) {
				return err
			} else if readErr != nil {
				return readErr
			}
		}
	})
	if err == nil {
		s.log = &File{Name: LogFile, Blob: blob}
	}
	return strings.Join(last, ""), err
}

// collect copies $out into the cache. A link gives the content of its file.
func (s *sandbox) collect() error {
	out := os.DirFS(s.path("out"))
	return fs.WalkDir(out, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if info, err := fs.Stat(out, name); err != nil || !info.Mode().IsRegular() || name == LogFile || name == exportedFile {
			return fmt.Errorf("$out/%s cannot be stored: only files and folders can, and %s is the log's name", name, LogFile)
		}
		f, err := out.Open(name)
		if err != nil {
			return err
		}
		defer f.Close()
		return s.Write(name, func(w io.Writer) error { return artifacts.CopyTo(w)(f) })
	})
}
