package andes

import (
	"cmp"
	"errors"
	"math"

	"github.com/pollux/pollux/stages/internal/andes"
	"github.com/pollux/pollux/stages/internal/geneid"
	"github.com/pollux/pollux/stages/internal/ranking"
	"github.com/pollux/pollux/workflow"
)

// Ranked is the stage type andes.ranked.
var Ranked = &workflow.Type{
	Name: "andes.ranked", Version: 3, Makes: "enrichment", Spec: ranked{},
	Help: "Finds the gene sets that lie near the top or the bottom of a ranked list of genes.",
	Results: []workflow.Result{
		{Name: "enrichment.tsv", Help: "set, ranking, description, size, score, z, p, fdr; from an expression matrix also empirical_p, empirical_fdr"},
		{Name: zFile, Help: "a row for each ranking and a column for each set"},
		{Name: "curves.tsv", Help: "the running sums of each ranking's top sets"},
		{Name: setsFile, Help: "set, input, size, description"},
		{Name: geneid.LostFile, Help: "the genes that are not in the embedding"},
		{Name: workflow.MetricsFile, Help: "tests; and significant, the number with an FDR of 0.05 or less"},
	},
}

type ranked struct {
	Sets    workflow.Input `in:"sets" kinds:"files" file:"sets.gmt" help:"a GMT file"`
	Ranking workflow.Input `in:"ranking" kinds:"files" file:"ranking.rnk" optional:"true" help:"genes and their scores, or a DESeq2, limma or edgeR table; or a folder of those"`
	Common
	Expression     workflow.File `in:"expression" file:"expression.tsv" optional:"true" help:"in place of a ranking, a GCT file or a table of genes by samples, on a log scale"`
	Classes        workflow.File `in:"classes" file:"classes.tsv" optional:"true" help:"for expression, a CLS file or a table of sample, class and perhaps block"`
	Background     workflow.File `in:"background" file:"genes.txt" optional:"true" help:"for the method andes, the genes that random sets are drawn from; by default the collection's own"`
	RankingSpecies string        `with:"ranking_species" default:"auto" oneof:"auto,networks,other,both" help:"the same as species, for the ranking or expression"`
	Method         string        `with:"method" default:"andes" oneof:"andes,gsea,gspa" help:"how to score a set; gsea needs no embedding"`
	Similarity     string        `with:"similarity" default:"cosine" oneof:"cosine,pearson,euclidean" help:"of two genes"`
	Column         *string       `with:"column" help:"the column to rank by, largest first; by default the test statistic"`
	Draws          *int          `with:"draws" min:"10" max:"1000000" help:"the number of random sets: by default 1000, or 100 for gspa"`
	Radius         float64       `with:"radius" default:"0.1" min:"0" max:"2" help:"for gspa, the distance, 1 − similarity, within which genes join a set"`
	Case           *string       `with:"case" help:"the class whose raised genes rank first; by default the one that is not a control, or else the first"`
	Permutations   int           `with:"permutations" default:"100" min:"0" max:"100000" help:"for expression, how often to permute the classes for the empirical p-values"`
}

func (r ranked) Check() error { return r.check() }

func (r ranked) draws() int {
	if r.Method == "gspa" {
		return *cmp.Or(r.Draws, new(100))
	}
	return *cmp.Or(r.Draws, new(1000))
}

func (r ranked) Split(*workflow.Job) (*workflow.Work, error) {
	if (r.Ranking != nil) == workflow.Given(r.Expression) || workflow.Given(r.Expression) != workflow.Given(r.Classes) {
		return nil, errors.New("give either the input ranking, or expression and classes")
	}
	if workflow.Given(r.Background) && r.Method != "andes" {
		return nil, errors.New("background is for the method andes; the others draw from the ranking")
	}
	memory := r.memory() + 8*r.Expression.Size + 32*int64(r.draws())*int64(min(r.MaxSize, 5000))
	rankings := 1
	if r.Ranking != nil {
		rankings = len(r.Ranking[0].Files)
	}
	return &workflow.Work{Step: r, Needs: workflow.Needs{Memory: memory, Seconds: r.seconds(r.draws()) * (1.5 + float64(rankings)/3)}}, nil
}

// An enricher is a ranked stage at work.
type enricher struct {
	ranked
	*universe
	sets       *side
	lists      []*list
	places     map[string]int32 // of the rankings' genes; -1 for a lost one
	neighbours [][]int32        // for gspa
}

// A list is a ranking, and each set's results in it.
type list struct {
	name string
	rows []ranking.Scored
	ranking.Ranking
	results   []andes.Enrichment // NaN for a set that was not tested
	empirical []float64
	// shuffled ranks the genes with the classes permuted, if there are classes.
	shuffled func(permutation int) []ranking.Scored
}

func (r ranked) Run(job *workflow.Job) (err error) {
	e := &enricher{ranked: r}
	if e.universe, err = r.newUniverse(job); err != nil {
		return err
	}
	for _, step := range []func() error{e.read, e.matchSets, e.rank, e.score, e.permute} {
		if err := step(); err != nil {
			return err
		}
	}
	return e.write()
}

func (e *enricher) read() error {
	return together(e.Job, func() error {
		if e.Method == "gsea" {
			return nil
		}
		return e.embed(e.Common, e.Similarity, e.Species == both && e.RankingSpecies == both)
	}, func() (err error) {
		if e.sets, err = readSide(e.Job, "sets", e.Sets, math.NaN()); err == nil {
			err = e.readLists()
		}
		return err
	})
}

func (e *enricher) matchSets() (err error) {
	if e.Method == "gsea" {
		genes := e.rankedGenes()
		for i, gene := range genes {
			genes[i] = geneid.Plain(gene)
		}
		e.use(genes)
	}
	if e.sets.species, err = e.speciesOf(choice{e.sets.input, "species", e.Species}, e.sets.allGenes, nil); err != nil {
		return err
	}
	if err := e.match(e.sets); err != nil {
		return err
	}
	if e.sets.queries || e.Method != "andes" {
		e.sets.Background = e.sets.species.everything()
	}
	if err := e.restrict(e.sets, e.Background); err != nil {
		return err
	}
	if e.sets.queries {
		return e.filter(e.sets, 1, math.MaxInt)
	}
	if e.Method == "gsea" { // each ranking has its own limit on size
		return e.filter(e.sets, e.MinSize, math.MaxInt)
	}
	return e.filter(e.sets, e.MinSize, e.MaxSize)
}
