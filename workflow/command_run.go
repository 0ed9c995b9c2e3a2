package workflow

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/pollux/pollux/artifacts"
)

// A sandbox is the private folders of one attempt at a command. Creating a folder
// costs more than running a trivial command, so there are as few as can be.
type sandbox struct {
	*Job
	work, in, out string
	env           []string
	staged        map[string]artifacts.Stamp
}

// Run runs the script on copies of its inputs, and stores what it leaves in $out.
func (c command) Run(job *Job) error {
	work, err := job.files.cache.Scratch()
	if err != nil {
		return err
	}
	box := &sandbox{Job: job, work: work, in: work + ".in", out: work + ".out", staged: map[string]artifacts.Stamp{}}
	for _, folder := range []string{box.work, box.in, box.out} {
		defer artifacts.RemoveScratch(folder)
	}
	if err := box.prepare(c); err != nil {
		return err
	}
	if err := c.checkFiles(job); err != nil {
		return err
	}
	if err := box.execute(c); err != nil {
		return err
	}
	if err := c.checkFiles(job); err != nil {
		return err
	}
	for path, before := range box.staged {
		// Reading may link to a file, and so alter its change time; and deleting a copy harms nothing.
		if now, err := artifacts.StampOf(path); err == nil && (now.Modified != before.Modified || now.Size != before.Size) {
			name, _ := filepath.Rel(box.in, path)
			return fmt.Errorf("the command wrote to its input %s, so nothing was stored; the original is unharmed. Copy it to the working folder first", name)
		}
	}
	return box.collect(c)
}

func (s *sandbox) prepare(c command) error {
	cpus := strconv.Itoa(s.cores)
	s.env = append(c.environment(), "out="+s.out, "TMPDIR="+s.work, "cpus="+cpus, "OMP_NUM_THREADS="+cpus, "OPENBLAS_NUM_THREADS="+cpus, "MKL_NUM_THREADS="+cpus)
	for _, name := range c.Secrets {
		value, set := os.LookupEnv(name)
		if !set {
			return fmt.Errorf("the secret %s is not set", name)
		}
		s.env = append(s.env, name+"="+value)
	}
	for _, name := range []string{"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES"} { // by which a scheduler says whose GPUs are whose
		if value, set := os.LookupEnv(name); set && s.gpus > 0 {
			s.env = append(s.env, name+"="+value)
		}
	}
	for name, value := range c.With {
		s.env = append(s.env, name+"="+value)
	}
	if err := os.Mkdir(s.out, 0o777); err != nil {
		return err
	}
	if err := s.files.fetch(s.Context, s.task.files()); err != nil {
		return err
	}
	for name, input := range s.task.Inputs {
		path, err := s.stage(filepath.Join(s.in, name), input)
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
			if err := s.copy(filepath.Join(folder, member.Label, file.Name), file); err != nil {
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

func (s *sandbox) copy(path string, file File) error {
	if !isFile(file) {
		return os.MkdirAll(path, 0o777)
	}
	return s.create(path, func(w io.Writer) error { return s.files.read(s.Context, file, artifacts.CopyTo(w)) })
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
