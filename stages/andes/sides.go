package andes

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/pollux/pollux/stages/internal/andes"
	"github.com/pollux/pollux/stages/internal/network"
	"github.com/pollux/pollux/stages/internal/ortholog"
	"github.com/pollux/pollux/stages/internal/table"
	"github.com/pollux/pollux/stages/networks"
	"github.com/pollux/pollux/workflow"
)

// read returns the two sides, and gives the universe its genes. net is nil unless the similarity is in a network.
func (c compare) read(u *universe) (a, b *side, net *network.Network, err error) {
	needsNone := c.Method == andes.Hypergeometric && !workflow.Given(c.Embedding) && !c.inNetwork()
	err = together(u.Job, func() (err error) {
		switch {
		case needsNone:
		case c.inNetwork():
			if net, err = c.readNetwork(u.Job); err == nil {
				u.use(net.Genes)
			}
		case c.Network != nil && !workflow.Given(c.Embedding):
			err = errors.New("a network needs the similarity jaccard, heat, exponential or degree")
		default:
			err = u.embed(c.Common, c.Similarity, c.Species == both && c.AgainstSpecies == both)
		}
		return err
	}, func() (err error) {
		a, b, err = c.readSides(u.Job)
		return err
	})
	if err == nil && needsNone {
		err = c.useAgainst(u, b)
	}
	return a, b, net, err
}

func (c compare) readSides(job *workflow.Job) (a, b *side, err error) {
	if a, err = readSide(job, "sets", c.Sets, c.FDR); err != nil {
		return nil, nil, err
	}
	if c.hasTwinSides() {
		return a, &side{input: "against", sets: a.sets, queries: a.queries, twin: a}, nil
	}
	b, err = readSide(job, "against", c.Against, c.FDR)
	return a, b, err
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

// prepare matches the sides to the universe, gives each its background, and leaves out the sets of other sizes.
func (c compare) prepare(u *universe, a, b *side) (err error) {
	choices := []choice{{a.input, "species", c.Species}, {b.input, "against_species", c.AgainstSpecies}}
	for i, s := range []*side{a, b} {
		if s.species, err = u.speciesOf(choices[i], s.allGenes, a.species); err != nil {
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
	for _, pair := range [][2]*side{{a, b}, {b, a}} {
		s, other := pair[0], pair[1]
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
	if a.queries || b.queries || !(andes.Comparison{Method: c.Method}).HasNull() || workflow.Given(c.Background) {
		return nil
	}
	u.widen(a, b)
	if !workflow.Given(c.AgainstBackground) {
		u.widen(b, a)
	}
	return nil
}
