// Package annotations has the stage that turns genes' annotations into gene sets.
package annotations

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/pollux/pollux/stages/ids"
	"github.com/pollux/pollux/stages/internal/geneid"
	"github.com/pollux/pollux/stages/internal/ontology"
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
