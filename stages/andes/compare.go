package andes

import (
	"errors"
	"slices"

	"github.com/pollux/pollux/stages/internal/andes"
	"github.com/pollux/pollux/stages/internal/geneid"
	"github.com/pollux/pollux/workflow"
)

// Compare is the stage type andes.compare.
var Compare = &workflow.Type{
	Name: "andes.compare", Version: 5, Makes: "comparison", Spec: compare{},
	Help: "Scores every gene set or list of one input against every set of another, by how near their genes lie in an embedding.",
	Results: []workflow.Result{
		{Name: "matches.tsv", Help: "each set's top matches, or all for a lone query: set, against, description, size, against_size, overlap, score, z, p, fdr"},
		{Name: zFile, Help: "a row for each set and a column for each against set: z; or the score, for a method without a null"},
		{Name: "pairs.tsv", Help: "for the strongest matches, the best-matching pairs among the genes that only one set has: set, against, gene and against_gene as the inputs have them, similarity, and the two by their names in the embedding"},
		{Name: setsFile, Help: "set, input, size, description"},
		{Name: geneid.LostFile, Help: "the genes that are not in the embedding"},
		{Name: workflow.MetricsFile, Help: "tests; significant, the number with an FDR of 0.05 or less; and within, 1 if both inputs have the same sets"},
	},
}

const zFile = "z.tsv"

type compare struct {
	Sets    workflow.Input `in:"sets" kinds:"files" file:"sets.gmt" help:"a GMT file; or a gene list, a DESeq2, limma or edgeR table, or a folder of those"`
	Against workflow.Input `in:"against" kinds:"files" file:"sets.gmt" help:"the sets to compare them with, in the same forms"`
	Common
	Network           workflow.Input `in:"network" kinds:"networks" optional:"true" help:"one undirected network, from the stage networks, in place of an embedding"`
	Background        workflow.File  `in:"background" file:"genes.txt" optional:"true" help:"the genes that random sets are drawn from, and that the sets are cut to; by default a collection's own genes"`
	AgainstBackground workflow.File  `in:"against_background" file:"genes.txt" optional:"true" help:"another such list for against, as when that is another species"`
	Orthologs         workflow.File  `in:"orthologs" file:"orthologs.tsv" optional:"true" help:"for two species in one embedding, a table of orthologs, which then count as overlap"`
	AgainstSpecies    string         `with:"against_species" default:"auto" oneof:"auto,networks,other,both" help:"the same as species, for against"`
	Method            string         `with:"method" default:"best_match" oneof:"best_match,mean_score,mean_embedding,corrected_t,hypergeometric" help:"how to score a pair of sets"`
	Similarity        string         `with:"similarity" default:"cosine" oneof:"cosine,pearson,euclidean,jaccard,heat,exponential,degree" help:"of two genes: the first three in an embedding, the others in a network"`
	TopK              float64        `with:"top_k" default:"0" min:"0" max:"100" help:"for best_match, average this percentage of each gene's matches, in place of taking the best"`
	RemoveOverlap     bool           `with:"remove_overlap" default:"false" help:"drop each set's genes from the against set; a pair with fewer than min_size left is NA"`
	Draws             int            `with:"draws" default:"1000" min:"10" max:"1000000" help:"the number of random pairs of sets for z, and of random lists for each query"`
	FDR               float64        `with:"fdr" default:"0.05" min:"0" max:"1" help:"the cut-off for the genes of a table of differential expression"`
	MinQuery          int            `with:"min_query" default:"1" min:"1" help:"leave out query lists with fewer genes"`
	Top               int            `with:"top" default:"10" min:"1" help:"the matches to list for each set"`
	Explain           int            `with:"explain" default:"1000" min:"0" help:"the number of the strongest matches whose gene pairs are listed"`
}

func (c compare) inNetwork() bool {
	return !slices.Contains([]string{"cosine", "pearson", "euclidean"}, c.Similarity)
}

func (c compare) hasTwinSides() bool { return slices.Equal(c.Sets[0].Files, c.Against[0].Files) }

func (c compare) Check() error {
	switch {
	case c.TopK > 0 && c.Method != andes.BestMatch:
		return errors.New("top_k is for the method best_match")
	case c.Method == andes.MeanEmbedding && c.Similarity != "cosine":
		return errors.New("mean_embedding is the cosine of two centroids, so it takes no other similarity")
	case c.Method == andes.Hypergeometric && c.RemoveOverlap:
		return errors.New("hypergeometric tests the overlap, which remove_overlap would take away")
	}
	return c.check()
}

func (c compare) Run(job *workflow.Job) error {
	r, err := c.load(job)
	if err != nil {
		return err
	}
	job.Progress(0.2)
	if r.Result, err = r.Run(job.Parallel); err != nil {
		return err
	}
	for _, s := range []*side{r.a, r.b} {
		if s.queries && r.HasNull() && r.listPs == nil {
			if r.listPs, err = r.ListPValues(job.Parallel, r.Scores, s == r.b, s.species.everything()); err != nil {
				return err
			}
		}
	}
	job.Progress(0.7)
	return r.write(c.Top, c.Explain)
}

// load returns results whose Comparison is ready to run.
func (c compare) load(job *workflow.Job) (results, error) {
	u, err := c.newUniverse(job)
	if err != nil {
		return results{}, err
	}
	a, b, net, err := c.read(u)
	if err != nil {
		return results{}, err
	}
	if err := c.prepare(u, a, b); err != nil {
		return results{}, err
	}
	r := results{universe: u, a: a, b: b, Comparison: andes.Comparison{
		A: a.Side, B: b.Side, Method: c.Method, TopPercent: c.TopK, RemoveOverlap: c.RemoveOverlap, MinSize: c.MinSize, Draws: c.Draws, Seed: c.Seed,
		HasLists: a.queries || b.queries,
	}}
	if r.Orthologs, err = c.readOrthologs(u, a, b); err != nil {
		return results{}, err
	}
	if net != nil {
		r.Space, err = andes.NewGraphSpace(job.Parallel, net.Graph(), c.Similarity, u.reach(a), u.reach(b))
	} else if u.embedding != nil {
		r.Space = u.embedding
	}
	return r, err
}
