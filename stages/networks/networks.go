// Package networks has the stage that reads networks, and the collection that it makes.
package networks

import (
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pollux/pollux/stages/internal/network"
	"github.com/pollux/pollux/workflow"
)

// Type is the stage type networks.
var Type = &workflow.Type{
	Name: "networks", Version: 1, Makes: Kind, Spec: spec{},
	Help: "Reads edge lists into a collection of networks, one for each file.",
	Results: append(slices.Clip(Results),
		workflow.Result{Name: "files.tsv", Help: "for each file, the columns that were read, and the rows that were dropped or merged"},
		workflow.Result{Name: workflow.MetricsFile, Help: "networks, genes, edges"}),
	Steps: map[string]workflow.Step{"parse": parse{}, "collect": collect{}},
}

type spec struct {
	Files    workflow.Input `in:"files" kinds:"files,networks" list:"true" help:"edge lists, plain or gzipped: a file, folder or glob; or other networks to merge"`
	Directed bool           `with:"directed" default:"false" help:"read each row as an arc from its first gene to its second"`
	Columns  []string       `with:"columns" help:"the two gene columns and any weight column, by name or number, where a table leaves doubt"`
	Header   string         `with:"header" default:"auto" oneof:"auto,yes,no" help:"whether the tables start with a header"`
	Exclude  []string       `with:"exclude" help:"names of networks to leave out; * and ? are wildcards"`
	MinEdges int            `with:"min_edges" default:"1" min:"1" help:"leave out networks with fewer edges"`
}

func (s spec) Check() error {
	if n := len(s.Columns); n != 0 && n != 2 && n != 3 {
		return fmt.Errorf("columns must name two gene columns, and perhaps a weight column, not %d", n)
	}
	for _, pattern := range s.Exclude {
		if _, err := path.Match(pattern, ""); err != nil {
			return fmt.Errorf("exclude has the malformed pattern %q", pattern)
		}
	}
	return nil
}

func excluded(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		whole, _ := path.Match(pattern, name)
		last, _ := path.Match(pattern, path.Base(name))
		return whole || last
	})
}

var (
	extensions = regexp.MustCompile(`(?i)(\.(tsv|csv|txt|tab|dat|edges|edgelist|el|ncol))?(\.gz)?$`)
	prose      = regexp.MustCompile(`(?i)(^|/)(readme|license|licence|changelog|md5sums?)(\.\w+)?$|\.md$`)
)

func (s spec) Split(*workflow.Job) (*workflow.Work, error) {
	all, work := collect{MinEdges: s.MinEdges, Exclude: s.Exclude}, &workflow.Work{}
	for _, member := range s.Files {
		if member.Kind == Kind {
			index := member.File(indexFile)
			all.Merged = append(all.Merged, workflow.Member{Label: member.Label, Files: []workflow.File{index}})
			continue
		}
		for _, file := range member.Files {
			name := extensions.ReplaceAllString(file.Name, "")
			if excluded(s.Exclude, name) || !member.Lone && prose.MatchString(file.Name) {
				continue
			}
			size := file.Size
			if strings.HasSuffix(file.Name, ".gz") {
				size *= 4
			}
			all.Sources = append(all.Sources, source{name, member.Label, file.Name})
			work.Parts = append(work.Parts, &workflow.Work{
				Step:  parse{file, s.Directed, s.Columns, s.Header},
				Needs: workflow.Needs{Memory: 3*size + 1<<20, Disk: size, Seconds: float64(size) / 100e6},
			})
		}
	}
	work.Step = all
	return work, nil
}

// parse reads one file.
type parse struct {
	File     workflow.File `in:"file"`
	Directed bool          `with:"directed"`
	Columns  []string      `with:"columns"`
	Header   string        `with:"header"`
}

const parsedFile = "parsed.json"

type parsed struct {
	Entry Entry         `json:"entry"`
	Tally network.Tally `json:"tally"`
}

func (p parse) Run(job *workflow.Job) error {
	var result parsed
	net, err := workflow.Parse(job, p.File, func(name string, r io.Reader) (net *network.Network, err error) {
		net, result.Tally, err = network.ReadEdgeList(name, r, network.Options{Directed: p.Directed, Columns: p.Columns, Header: p.Header})
		return net, err
	})
	if err != nil {
		return err
	}
	result.Entry, err = Store(job, 0, "", "", net)
	return errors.Join(err, workflow.WriteJSON(job, parsedFile, result))
}
