package annotations

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/pollux/pollux/stages/ids"
	"github.com/pollux/pollux/stages/internal/network"
	"github.com/pollux/pollux/stages/internal/ontology"
	"github.com/pollux/pollux/stages/internal/table"
	"github.com/pollux/pollux/workflow"
)

var (
	oboFile    = regexp.MustCompile(`(?i)\.obo(\.gz)?$`)
	mashupFile = regexp.MustCompile(`^(.*?)_(adjacency|genes|terms)\.txt(\.gz)?$`)
)

func (s spec) readOntology(job *workflow.Job) (*ontology.Ontology, error) {
	members := s.Ontology
	if members == nil {
		members = s.Associations
	}
	var found []workflow.File
	for _, member := range members {
		for _, file := range member.Files {
			if oboFile.MatchString(file.Name) || s.Ontology != nil && len(member.Files) == 1 {
				found = append(found, file)
			}
		}
	}
	switch {
	case len(found) == 1:
		return workflow.Parse(job, found[0], ontology.Read)
	case len(found) > 1 || s.Ontology != nil:
		return nil, fmt.Errorf("expected one OBO file, and found %d; name one in the input ontology", len(found))
	case s.Slim != nil:
		return nil, errors.New("slim needs an ontology")
	}
	return nil, nil
}

// read visits the associations in a file, if it is one that has any.
func (s spec) read(job *workflow.Job, member workflow.Member, file workflow.File, options ontology.Options, visit func(ontology.Association)) error {
	if oboFile.MatchString(file.Name) || file.Name == ids.SpeciesFile {
		return nil
	}
	if match := mashupFile.FindStringSubmatch(file.Name); match != nil {
		list := func(prefix, kind string) workflow.File { return member.File(prefix + "_" + kind + ".txt" + match[3]) }
		// The human files share one list of genes, named without their namespace.
		terms, genes := list(match[1], "terms"), cmp.Or(list(match[1], "genes"), list(match[1][:max(0, strings.LastIndex(match[1], "_"))], "genes"))
		if match[2] == "adjacency" && workflow.Given(terms) && workflow.Given(genes) {
			return s.readIndexed(job, file, [2]workflow.File{genes, terms}, match[1], visit)
		}
		if match[2] != "adjacency" && slices.ContainsFunc(member.Files, func(f workflow.File) bool {
			return strings.HasPrefix(f.Name, match[1]+"_") && strings.Contains(f.Name, "_adjacency.")
		}) {
			return nil
		}
	}
	return job.Read(file, func(name string, r io.Reader) error {
		format, err := ontology.ReadAssociations(name, file.Name, r, options, visit)
		job.Log.Debug("read", "file", name, "as", format)
		return err
	})
}

// readIndexed reads Mashup's rows of a gene's and a term's line numbers.
func (s spec) readIndexed(job *workflow.Job, file workflow.File, lists [2]workflow.File, name string, visit func(ontology.Association)) error {
	pairs, err := workflow.Parse(job, file, table.ReadPairs)
	if err != nil {
		return err
	}
	var indexes [2]network.Index
	var numbers [2][]string
	base := *cmp.Or(s.IndexBase, new(-1))
	for side := range indexes {
		if indexes[side].Names, err = workflow.Parse(job, lists[side], table.ReadLines); err != nil {
			return err
		}
		for _, pair := range pairs {
			numbers[side] = append(numbers[side], pair[side])
		}
		// Either column may show the base of both.
		indexes[side].Base = base
		if indexes[side].Resolve(numbers[side]) == nil {
			base = indexes[side].Base
		}
	}
	for side := range indexes {
		indexes[side].Base = base
		if err := indexes[side].Resolve(numbers[side]); err != nil {
			return fmt.Errorf("%s: %w", job.Origin(file), err)
		}
	}
	for _, pair := range pairs {
		visit(ontology.Association{Gene: indexes[0].Name(pair[0]), Term: indexes[1].Name(pair[1]), Namespace: name[strings.LastIndex(name, "_")+1:]})
	}
	return nil
}
