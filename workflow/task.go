package workflow

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/pollux/pollux/artifacts"
)

// A File is a name and a digest. As an input field of its own it has no name,
// so renaming the user's file changes no key.
type File = artifacts.File

// Given reports whether an optional File input was given.
func Given(f File) bool { return f != File{} }

// A Member is one artifact, folder or file in an input.
type Member struct {
	// Label tells it from the others of a list or a gathered input, and Sweep has its gathered values.
	Label string    `json:"label,omitempty"`
	Sweep []Setting `json:"sweep,omitempty"`
	Kind  string    `json:"kind,omitempty"`
	// Lone says that it is a single file, rather than a folder with one file.
	Lone  bool   `json:"lone,omitempty"`
	Files []File `json:"files"`
	// Trace is set if the Field is Traced.
	Trace *Trace `json:"trace,omitempty"`
}

// Source is the Label without the gathered values: a stage's, file's or folder's name.
func (m Member) Source() string {
	if len(m.Sweep) == 0 {
		return m.Label
	}
	return m.Label[:strings.LastIndex(m.Label, ","+describe(m.Sweep))]
}

// File returns the file of that name, or the zero File.
func (m Member) File(name string) File {
	if at := slices.IndexFunc(m.Files, func(f File) bool { return f.Name == name }); at >= 0 {
		return m.Files[at]
	}
	return File{}
}

// An Input has one member, unless it is a list, gathered, or optional and not given.
type Input []Member

// InputOf makes an Input for a step.
func InputOf(files ...File) Input { return Input{{Files: files}} }

// A Task is plain data that any process can run from the cache. Its key is the
// SHA-256 of its JSON, so the key covers all that the task can see and nothing else.
type Task struct {
	Type    string                     `json:"type"`
	Version int                        `json:"version"`
	Step    string                     `json:"step,omitempty"`
	Params  map[string]json.RawMessage `json:"params,omitempty"`
	Inputs  map[string]Input           `json:"inputs,omitempty"`
	Parts   []artifacts.Key            `json:"parts,omitempty"`
	Device  Device                     `json:"device,omitempty"`
}

// Key returns the task's key.
func (t *Task) Key() artifacts.Key {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(t) // its parameters have been encoded once already
	return artifacts.Key(hash.Sum(nil))
}

func (t *Task) maker() string {
	if t.Step == "" {
		return t.Type
	}
	return t.Type + "/" + t.Step
}

func (t *Task) files() (files []File) {
	for _, input := range t.Inputs {
		for _, member := range input {
			files = append(files, member.Files...)
		}
	}
	return files
}

// newTask describes a filled-in Spec or step.
func newTask(typ *Type, step any) (*Task, error) {
	name, declared := typ.stepName(step)
	if !declared {
		return nil, fmt.Errorf("the type %s does not list %T among its steps", typ.Name, step)
	}
	t := &Task{Type: typ.Name, Version: typ.Version, Step: name, Params: map[string]json.RawMessage{}, Inputs: map[string]Input{}}
	value := reflect.ValueOf(step)
	for _, f := range fieldsOf(value.Type()) {
		switch v := value.FieldByIndex(f.index).Interface().(type) {
		case File:
			if Given(v) {
				t.Inputs[f.Name] = InputOf(File{Blob: v.Blob})
			}
		case Input:
			if len(v) > 0 {
				t.Inputs[f.Name] = v
			}
		default:
			encoded, err := json.Marshal(v)
			if err != nil {
				return nil, err
			}
			if string(encoded) != "null" { // so a new optional parameter leaves old keys as they are
				t.Params[f.Name] = encoded
			}
		}
	}
	return t, nil
}

// decode reverses newTask.
func (t *Task) decode(typ *Type) (any, error) {
	zero := typ.Spec
	if t.Step != "" {
		zero = typ.Steps[t.Step]
	}
	value := reflect.New(reflect.TypeOf(zero)).Elem()
	for _, f := range fieldsOf(value.Type()) {
		switch target := value.FieldByIndex(f.index).Addr().Interface().(type) {
		case *File:
			if input := t.Inputs[f.Name]; len(input) > 0 {
				*target = input[0].Files[0]
			}
		case *Input:
			*target = t.Inputs[f.Name]
		default:
			if encoded, ok := t.Params[f.Name]; ok {
				if err := json.Unmarshal(encoded, target); err != nil {
					return nil, err
				}
			}
		}
	}
	return value.Interface(), nil
}
