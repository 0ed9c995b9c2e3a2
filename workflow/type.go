// Package workflow checks a YAML graph of stages and runs it through a cache.
// It defines what a stage type is, and knows no biology.
//
// Compile turns a Request into a Graph, with every mistake found before any work.
// Run then keys each stage by what it can see, looks the key up, and on a miss
// splits the stage into Tasks, which are keyed, cached and scheduled in their turn.
package workflow

import (
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"
)

// A Type is a kind of stage. Validation, keys, flags and help all come from this declaration.
type Type struct {
	Name string
	// Version enters every key. Raise it whenever the same inputs would give other bytes.
	Version int
	Help    string
	// Makes is the kind of its artifact, by which inputs say what they take.
	Makes string
	// Results are the files for people and for other stages, the main one first. Any others are internal.
	Results []Result
	// Unexported keeps its results out of the results folder, unless the stage says export.
	Unexported bool
	// Local keeps its tasks on the machine that starts the run, as a cluster's nodes may have no network.
	Local bool
	// GPU says that it can use one. Job.OnGPU tells whether it is to.
	GPU bool
	// Spec is a zero struct whose tagged fields are the inputs and parameters (see
	// Field). It is a Step or a Splitter, and perhaps a Checker, Sketcher, Foreseeable or Volatile.
	Spec any
	// Steps names the steps that a Splitter uses, by zero structs with `in` and `with` fields.
	Steps map[string]Step
}

// A Result is a file that a stage writes. Its name may be a pattern for path.Match.
type Result struct{ Name, Help string }

// A Step computes files from its fields alone, the same bytes every time.
type Step interface {
	Run(job *Job) error
}

// A Splitter is a stage that, once its inputs exist, describes its work as a tree of
// tasks. The tree must depend on the inputs alone, never on the machine.
type Splitter interface {
	Split(job *Job) (*Work, error)
}

// A Checker rejects parameters that are wrong together, before anything runs. Its inputs are not yet set.
type Checker interface {
	Check() error
}

// A Volatile stage may stand for something that changes, such as an address. If it
// says so, it runs every time, with Job.Previous to tell it what is cached.
type Volatile interface {
	Volatile() bool
}

// Work is a task, and the tasks whose results it reads as Job.Parts.
type Work struct {
	// Step is the stage's Spec or one of its Steps, filled in. The inputs of one of
	// the Steps are fetched before it starts, so it should have only what it reads.
	Step  Step
	Parts []*Work
	Needs Needs
	// Transient results are dropped once the task that reads them is stored. They go to a remote only to reach a worker.
	Transient bool
}

// Needs are a task's estimates.
type Needs struct {
	// CPUs is the number of cores to reserve, if more than one. Job.Parallel adds idle ones anyway.
	CPUs int
	// Memory is the most bytes held at once, and Disk the bytes written.
	Memory, Disk int64
	// GPUMemory, above 0 in a stage that is on the GPU, puts the task there.
	GPUMemory int64
	// Seconds is a rough time on one core, or for a task on the GPU on an H100.
	// It weighs the task in the stage's progress, and on a cluster decides where it runs.
	Seconds float64
	// Serial says that more cores would not make it quicker.
	Serial bool
}

// KindFiles is the kind of the user's own files and of what a command writes. An
// input that takes this kind also takes named results of any stage.
const KindFiles = "files"

// IsResult reports whether a file of that name is one of the type's results.
func (t *Type) IsResult(name string) bool {
	return t == commandType || slices.ContainsFunc(t.Results, func(r Result) bool { return r.matches(name) })
}

// Fields returns the inputs and parameters, in the order of their declaration.
func (t *Type) Fields() []Field { return fieldsOf(reflect.TypeOf(t.Spec)) }

// Validate finds the mistakes in a declaration.
func (t *Type) Validate() error {
	_, runs := t.Spec.(Step)
	_, splits := t.Spec.(Splitter)
	if t.Spec == nil || reflect.TypeOf(t.Spec).Kind() != reflect.Struct || !runs && !splits {
		return fmt.Errorf("the stage type %s: Spec must be a struct, not a pointer, with Run or Split on a value receiver", t.Name)
	}
	for _, f := range t.Fields() {
		spec := reflect.New(reflect.TypeOf(t.Spec)).Elem()
		field, problem := spec.FieldByIndex(f.index), ""
		switch {
		case !field.CanSet():
			problem = "must be exported"
		case f.IsInput && (field.Type() != reflect.TypeFor[File]() || f.File == "") && (field.Type() != reflect.TypeFor[Input]() || f.Kinds == nil):
			problem = "must be a File with a file tag, or an Input with a kinds tag"
		case !f.IsInput && !slices.Contains([]string{"string", "int", "float", "bool"}, f.Type):
			problem = "must be a string, int, float64 or bool, a list of one, or a pointer to one"
		case f.set(spec, nil) != nil:
			problem = "has a default that it does not allow"
		default:
			continue
		}
		return fmt.Errorf("the stage type %s: the field %s %s", t.Name, f.Name, problem)
	}
	return nil
}

// stepName returns the name under which the type declares a step; the Spec's is "".
func (t *Type) stepName(step any) (name string, ok bool) {
	for name, declared := range t.Steps {
		if reflect.TypeOf(declared) == reflect.TypeOf(step) {
			return name, true
		}
	}
	return "", reflect.TypeOf(t.Spec) == reflect.TypeOf(step)
}

// A Catalogue is the stage types that a workflow may use.
type Catalogue []*Type

// Find returns the type of that name, or nil. A later type hides an earlier one.
func (c Catalogue) Find(name string) *Type {
	for _, t := range slices.Backward(c) {
		if t.Name == name {
			return t
		}
	}
	return nil
}

// Names returns the types' names.
func (c Catalogue) Names() (names []string) {
	for _, t := range c {
		names = append(names, t.Name)
	}
	return names
}

// makers names the types that make one of the kinds.
func (c Catalogue) makers(kinds []string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(c), func(t *Type) bool { return !slices.Contains(kinds, t.Makes) }).Names(), " or ")
}

func (r Result) matches(name string) bool {
	matches, _ := path.Match(r.Name, name)
	return matches
}
