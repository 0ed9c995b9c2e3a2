package andes

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/pollux/pollux/stages/internal/andes"
	"github.com/pollux/pollux/stages/internal/geneid"
	"github.com/pollux/pollux/stages/internal/network"
	"github.com/pollux/pollux/stages/internal/ortholog"
	"github.com/pollux/pollux/stages/internal/table"
	"github.com/pollux/pollux/stages/networks"
	"github.com/pollux/pollux/workflow"
)

// Compare is the stage type andes.compare.
var Compare = &workflow.Type{
	Name: "andes.compare", Version: 2, Makes: "comparison", Spec: compare{},
	Help: "Scores every gene set or list of one input against every set of another, by how near their genes lie in an embedding.",
	Results: []workflow.Result{
		{Name: "matches.tsv", Help: "each set's top matches, or all for a lone query: set, against, description, size, against_size, overlap, score, z, p, fdr"},
		{Name: zFile, Help: "a row for each set and a column for each against set: z; or the score, for a method without a null"},
		{Name: "pairs.tsv", Help: "the best-matching pairs of different genes behind the strongest matches"},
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
	Draws             int            `with:"draws" default:"1000" min:"10" max:"1000000" help:"the number of random pairs of sets, and of random lists for each query"`
	FDR               float64        `with:"fdr" default:"0.05" min:"0" max:"1" help:"the cut-off for the genes of a table of differential expression"`
	MinQuery          int            `with:"min_query" default:"1" min:"1" help:"leave out query lists with fewer genes"`
	Top               int            `with:"top" default:"10" min:"1" help:"the matches to list for each set"`
	Explain           int            `with:"explain" default:"1000" min:"0" help:"the number of the strongest matches whose gene pairs are listed"`
}

func (c compare) inNetwork() bool {
	return !slices.Contains([]string{"cosine", "pearson", "euclidean"}, c.Similarity)
}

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

// load reads the inputs, and leaves the comparison ready to run but for a network's Space.
func (c compare) load(job *workflow.Job) (u *universe, a, b *side, net *network.Network, err error) {
	if u, err = c.newUniverse(job); err != nil {
		return nil, nil, nil, nil, err
	}
	needsNone := c.Method == andes.Hypergeometric && !workflow.Given(c.Embedding) && !c.inNetwork()
	err = together(job, func() (err error) {
		switch {
		case needsNone:
		case c.inNetwork():
			if net, err = c.readNetwork(job); err == nil {
				u.use(net.Genes)
			}
		case c.Network != nil && !workflow.Given(c.Embedding):
			err = errors.New("a network needs the similarity jaccard, heat, exponential or degree")
		default:
			err = u.embed(c.Common, c.Similarity)
		}
		return err
	}, func() (err error) {
		if a, err = readSide(job, "sets", c.Sets, c.FDR); err == nil {
			b, err = readSide(job, "against", c.Against, c.FDR)
		}
		return err
	})
	if err == nil && needsNone {
		err = c.useAgainst(u, b)
	}
	if err == nil {
		err = c.prepare(u, a, b)
	}
	return u, a, b, net, err
}

// useAgainst takes the genes of the background that the test draws from.
func (c compare) useAgainst(u *universe, b *side) (err error) {
	genes := b.allGenes()
	if background := cmp.Or(c.AgainstBackground, c.Background); workflow.Given(background) {
		genes, err = workflow.Parse(u.Job, background, table.ReadList)
	} else if b.queries {
		err = errors.New("the hypergeometric test against a lone list needs a background or an embedding")
	}
	u.use(genes)
	return err
}

func (c compare) readNetwork(job *workflow.Job) (*network.Network, error) {
	if c.Network == nil {
		return nil, fmt.Errorf("the similarity %s needs the input network", c.Similarity)
	}
	collection, err := networks.Open(job, c.Network[0])
	if err != nil {
		return nil, err
	}
	if len(collection.Networks) != 1 || collection.Networks[0].Directed {
		return nil, fmt.Errorf("the input network must be one undirected network, and has %d", len(collection.Networks))
	}
	return networks.Load(job, collection.Networks[0].File)
}

func (c compare) readOrthologs(u *universe, a, b *side) (map[int32][]int32, error) {
	if !workflow.Given(c.Orthologs) {
		return nil, nil
	}
	// Where both columns fit both species, the first is the embedding's first, as it was for embedding.etna.
	from, to := 0, 1
	if u.joint != nil && a.species == u.joint[1] {
		from, to = 1, 0
	}
	var names [2][]string
	var genes [2][]int32
	names[from], genes[from] = a.species.among(a.Pool())
	names[to], genes[to] = b.species.among(b.Pool())
	match, err := workflow.Parse(u.Job, c.Orthologs, func(name string, r io.Reader) (ortholog.Match, error) { return ortholog.Read(name, r, names, u.known) })
	orthologs := map[int32][]int32{}
	for _, pair := range match.Pairs {
		gene := genes[from][pair[from]]
		orthologs[gene] = append(orthologs[gene], genes[to][pair[to]])
	}
	return orthologs, err
}

func (c compare) prepare(u *universe, a, b *side) (err error) {
	choices := []choice{{a.input, "species", c.Species}, {b.input, "against_species", c.AgainstSpecies}}
	for i, s := range []*side{a, b} {
		if s.species, err = u.speciesOf(choices[i], s.allGenes(), a.species); err != nil {
			return err
		}
		if err := u.match(s); err != nil {
			return err
		}
		if err := u.restrict(s, []workflow.File{c.Background, cmp.Or(c.AgainstBackground, c.Background)}[i]); err != nil {
			return err
		}
	}
	// A list takes the other side's background; or all its species' genes, if that has none or is of another.
	for s, other := range map[*side]*side{a: b, b: a} {
		if s.Background == nil && s.species == other.species {
			s.Background = other.Background
		}
		if s.Background == nil {
			s.Background = s.species.everything()
		}
	}
	for _, s := range []*side{a, b} {
		least, most := c.MinSize, c.MaxSize
		if s.queries {
			u.fit(s, c.Method == andes.Hypergeometric && s == b)
			least, most = c.MinQuery, math.MaxInt
		}
		if err := u.filter(s, least, most); err != nil {
			return err
		}
	}
	return nil
}

func (c compare) Split(job *workflow.Job) (*workflow.Work, error) {
	widest := 300 // the null's time grows with the square of the largest sets
	sets := func(input workflow.Input) (count int64) {
		for _, file := range input[0].Files {
			size, err := workflow.Parse(job, file, table.Measure)
			if err == nil && strings.Contains(strings.ToLower(file.Name), ".gmt") {
				count, widest = count+int64(size.Rows), max(widest, min(size.Cols, c.MaxSize))
			}
			count++
		}
		return count
	}
	// Size limits usually leave under half of a collection.
	pairs := (sets(c.Sets)/2 + 1) * (sets(c.Against)/2 + 1)
	needs := workflow.Needs{Memory: c.memory() + 8*pairs, Seconds: c.seconds(c.Draws*widest*widest/(300*300)) + float64(pairs)/2e7}
	if c.inNetwork() {
		needs.Memory, needs.Seconds = needs.Memory+750<<20, needs.Seconds+5
	}
	return &workflow.Work{Step: c, Needs: needs}, nil
}

func (c compare) Run(job *workflow.Job) error {
	u, a, b, net, err := c.load(job)
	if err != nil {
		return err
	}
	r := results{compare: c, universe: u, a: a, b: b, Comparison: andes.Comparison{
		A: a.Side, B: b.Side, Method: c.Method, TopPercent: c.TopK, RemoveOverlap: c.RemoveOverlap, MinSize: c.MinSize, Draws: c.Draws, Seed: c.Seed,
	}}
	if r.Orthologs, err = c.readOrthologs(u, a, b); err != nil {
		return err
	}
	if net != nil {
		pool := func(s *side) andes.Pool {
			if s.queries { // for the random lists
				return u.whole.everything()
			}
			return s.Pool()
		}
		r.Space, err = andes.NewGraphSpace(job.Parallel, net, c.Similarity, pool(a), pool(b))
	} else if u.embedding != nil {
		r.Space = u.embedding
	}
	if err == nil {
		job.Progress(0.2)
		r.scores, r.z, err = r.Run(job.Parallel)
	}
	if err == nil && r.HasNull() && (a.queries || b.queries) {
		lists := b
		if a.queries {
			lists = a
		}
		r.listPs, err = r.ListPValues(job.Parallel, r.scores, lists == b, lists.species.everything())
	}
	if err != nil {
		return err
	}
	job.Progress(0.7)
	return r.write()
}
