package workflow_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/pollux/pollux/workflow"
)

// slow takes its estimate from the workflow, and has a true stand-in.
type slow struct {
	Word    string  `with:"word"`
	Seconds float64 `with:"seconds" default:"1000"`
}

func (s slow) Split(*workflow.Job) (*workflow.Work, error) {
	return &workflow.Work{Step: s, Needs: workflow.Needs{Seconds: s.Seconds}}, nil
}
func (s slow) Run(job *workflow.Job) error    { return writeText(job, s.Word) }
func (s slow) Sketch(job *workflow.Job) error { return s.Run(job) }
func (slow) Foreseeable()                     {}

// rough is slow with a stand-in that nothing vouches for.
type rough struct {
	Word string `with:"word"`
}

func (r rough) Split(*workflow.Job) (*workflow.Work, error) {
	return &workflow.Work{Step: r, Needs: workflow.Needs{Seconds: 1000}}, nil
}
func (r rough) Run(job *workflow.Job) error  { return writeText(job, r.Word) }
func (rough) Sketch(job *workflow.Job) error { return writeText(job, "bad") }

// picky refuses one word.
type picky struct {
	Text workflow.File `in:"text" file:"text.txt"`
}

func (p picky) Split(job *workflow.Job) (*workflow.Work, error) {
	text, err := readText(job, p.Text)
	if text == "bad" {
		err = errors.New("a bad word")
	}
	return &workflow.Work{Step: p}, err
}
func (picky) Run(job *workflow.Job) error { return writeText(job, "fine") }
func (picky) Foreseeable()                {}

func TestALongStageDoesNotStartInFrontOfOneThatMustFail(t *testing.T) {
	for _, c := range []struct {
		first      string
		keepGoing  bool
		plan, want string
	}{
		{"{uses: slow, with: {word: bad}}", false, "it will fail", "first:skipped last:failed"},
		{"{uses: slow, with: {word: bad}}", true, "it will fail", "first:ran last:failed"},
		{"{uses: slow, with: {word: bad, seconds: 1}}", false, "it will fail", "first:ran last:failed"},
		{"{uses: slow, with: {word: good}}", false, "not run before", "first:ran last:ran"},
		{"{uses: rough, with: {word: good}}", false, "it may fail", "first:ran last:ran"},
	} {
		l, source := newLab(t), "stages:\n  first: "+c.first+"\n  last: {uses: picky, in: {text: first}}"
		l.KeepGoing = c.keepGoing
		outlook, err := workflow.Plan(t.Context(), l.compile(source), l.Options)
		must(t, err)
		why := outlook.Stages[1].Why
		want(t, strings.TrimSuffix(why[len(why)-1], ": a bad word"), c.plan)
		record := l.run(source)
		want(t, statuses(record), c.want)
		want(t, record.Status == "failed", record.Stages[1].Error == "a bad word")
	}
}
