// Package annotations has the stage that turns genes' annotations into gene sets.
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
	"github.com/pollux/pollux/stages/internal/geneid"
	"github.com/pollux/pollux/stages/internal/network"
	"github.com/pollux/pollux/stages/internal/ontology"
	"github.com/pollux/pollux/stages/internal/table"
	"github.com/pollux/pollux/workflow"
)

// Type is the stage type annotations.
var Type = &workflow.Type{
	Name: "annotations", Version: 1, Makes: "sets", Spec: spec{},
	Help: "Turns associations of genes with terms into gene sets, each with the genes of the terms below it in an ontology.",
	Results: []workflow.Result{
		{Name: "sets.gmt", Help: "a set for each term"},
		{Name: "terms.tsv", Help: "set, namespace, genes, description"},
		{Name: geneid.LostFile, Help: "the ids that could not be mapped, and why"},
		{Name: workflow.MetricsFile, Help: "sets, genes, memberships"},
	},
}

type spec struct {
	Associations    workflow.Input `in:"associations" kinds:"files" list:"true" help:"GAF, gene2go, GMT, the tables of ConsensusPathDB, HPO, MGI, DISEASES or Mashup, or any table of genes and terms"`
	Ontology        workflow.Input `in:"ontology" kinds:"files" optional:"true" help:"an OBO file; by default, any among the associations"`
	IDs             workflow.Input `in:"ids" kinds:"files" list:"true" optional:"true" help:"tables of gene ids"`
	IDType          string         `with:"id_type" default:"auto" help:"as for networks"`
	Species         *string        `with:"species" help:"the species to take from a file that has several, by name or taxon"`
	Evidence        []string       `with:"evidence" help:"keep only these evidence codes, or groups of them: experimental, high_throughput, phylogenetic, computational, author, curator, automatic, all"`
	ExcludeEvidence []string       `with:"exclude_evidence" default:"IEA,ND" help:"without evidence, drop these codes or groups"`
	Namespace       []string       `with:"namespace" help:"keep only terms of these namespaces; for GO, BP, MF or CC"`
	Source          []string       `with:"source" help:"keep only rows from these sources, such as KEGG in ConsensusPathDB's table, or terms with these prefixes, such as ORPHA"`
	Slim            *string        `with:"slim" help:"keep only the terms of this subset of the ontology, such as goslim_yeast"`
	Propagate       bool           `with:"propagate" default:"true" help:"give each term the genes of those below it by is_a and part_of"`
	Roots           bool           `with:"roots" default:"false" help:"keep the ontology's top terms"`
	MinSize         int            `with:"min_size" default:"3" min:"1" help:"drop smaller sets"`
	MaxSize         *int           `with:"max_size" min:"1" help:"drop larger sets"`
	Columns         []string       `with:"columns" help:"the genes' column and the terms', by name or number, where a table leaves doubt"`
	IndexBase       *int           `with:"index_base" min:"0" max:"1" help:"the number of the first gene and term in Mashup's indexed files, where they leave doubt"`
}

var evidenceGroups = map[string]string{
	"experimental": "EXP IDA IPI IMP IGI IEP", "high_throughput": "HTP HDA HMP HGI HEP", "phylogenetic": "IBA IBD IKR IRD",
	"computational": "ISS ISO ISA ISM IGC RCA", "author": "TAS NAS", "curator": "IC ND", "automatic": "IEA",
}

// codes expands groups, and fails on a name that is neither a group nor a code.
func codes(names []string) (set map[string]bool, err error) {
	set = map[string]bool{}
	for _, name := range names {
		known := false
		for group, members := range evidenceGroups {
			for code := range strings.FieldsSeq(members) {
				if strings.EqualFold(name, code) || name == group || name == "all" {
					set[code], known = true, true
				}
			}
		}
		if !known {
			return nil, fmt.Errorf("%q is neither one of GO's evidence codes nor a group of them, such as experimental", name)
		}
	}
	return set, nil
}

func (s spec) Check() error {
	if len(s.Columns) != 0 && len(s.Columns) != 2 {
		return errors.New("columns must name two columns: the genes' and the terms'")
	}
	if s.MaxSize != nil && *s.MaxSize < s.MinSize {
		return errors.New("max_size is below min_size")
	}
	_, err := codes(slices.Concat(s.Evidence, s.ExcludeEvidence))
	return cmp.Or(err, ids.CheckSpecies(s.Species))
}

var (
	oboFile    = regexp.MustCompile(`(?i)\.obo(\.gz)?$`)
	mashupFile = regexp.MustCompile(`^(.*?)_(adjacency|genes|terms)\.txt(\.gz)?$`)
)

func (s spec) Split(*workflow.Job) (*workflow.Work, error) {
	var text int64
	for _, member := range slices.Concat(s.Associations, s.Ontology) {
		for _, file := range member.Files {
			text += ids.TextSize(file)
		}
	}
	return &workflow.Work{Step: s, Needs: workflow.Needs{Memory: min(text, 1<<30) + ids.Bytes(ids.Tables(s.IDs)), Seconds: float64(text) / 200e6, Serial: true}}, nil
}

func (s spec) Sketch(job *workflow.Job) error { return s.Run(job) }

func (s spec) Run(job *workflow.Job) error {
	known, err := ids.Load(job, s.IDs)
	if err != nil {
		return err
	}
	b := newBuilder(s)
	if b.mapper, err = known.ToType(strings.ToLower(s.IDType)); err != nil {
		return err
	}
	if b.ontology, err = s.readOntology(job); err != nil {
		return err
	}
	for _, member := range s.Associations {
		wanted, err := ids.Species(job, s.Species, member)
		if err != nil {
			return err
		}
		for _, file := range member.Files {
			if err := s.read(job, member, file, ontology.Options{Columns: s.Columns, IDType: strings.ToLower(s.IDType), Taxon: wanted.Taxon}, b.add); err != nil {
				return err
			}
		}
	}
	return b.write(job)
}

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
		if indexes[side].Base = base; indexes[side].Resolve(numbers[side]) == nil {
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
