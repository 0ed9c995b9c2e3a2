package andes

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/pollux/pollux/stages/embeddings"
	"github.com/pollux/pollux/stages/ids"
	"github.com/pollux/pollux/stages/internal/andes"
	"github.com/pollux/pollux/stages/internal/geneid"
	"github.com/pollux/pollux/stages/internal/geneset"
	"github.com/pollux/pollux/workflow"
)

// A universe is the genes that all inputs are matched to.
type universe struct {
	*workflow.Job
	genes []string
	whole *species
	// joint are the two species of the embedding, if it has two. alike says that they share most ids.
	joint     []*species
	alike     bool
	embedding *andes.Embedding // or nil
	known     *geneid.Table
	mappers   []*geneid.Mapper
}

func (c Common) newUniverse(job *workflow.Job) (u *universe, err error) {
	u = &universe{Job: job}
	u.known, err = ids.Load(job, c.IDs)
	return u, err
}

// embed takes the genes from the embedding, in sorted order, so that its rows' order changes no draw.
// byName says that no input is to be kept to one species.
func (u *universe) embed(c Common, similarity string, byName bool) error {
	if !workflow.Given(c.Embedding) {
		return errors.New("this method needs the input embedding")
	}
	vectors, err := embeddings.Read(u.Job, c.Embedding, c.GeneList)
	if err != nil {
		return err
	}
	vectors = vectors.Sorted()
	var kept []int
	u.embedding, kept = andes.NewEmbedding(vectors.Values, similarity)
	for _, row := range kept {
		u.genes = append(u.genes, vectors.RowNames[row])
	}
	if len(kept) < 2 {
		return fmt.Errorf("%s has fewer than two vectors that are not zero", u.Origin(c.Embedding))
	} else if dropped := len(vectors.RowNames) - len(kept); dropped > 0 {
		u.Note("%d genes were left out, as their vectors are zero or, for pearson, constant", dropped)
	}
	u.whole = newSpecies("", geneset.Positions(u.genes))
	switch {
	case workflow.Given(c.Origins):
		return u.readOrigins(c)
	case !byName && embeddings.IsJoint(vectors):
		return fmt.Errorf("%s has two species, and without its %s an id could find the wrong one's gene; give the whole stage or folder as the embedding, or that file in the input origins",
			u.Origin(c.Embedding), embeddings.OriginsFile)
	}
	return nil
}

// use takes the given genes, for a method without an embedding.
func (u *universe) use(genes []string) {
	u.genes = slices.Compact(slices.Sorted(slices.Values(genes)))
	u.whole = newSpecies("", geneset.Positions(u.genes))
}

func (u *universe) writeLost() error {
	return u.Write(geneid.LostFile, func(w io.Writer) error { return geneid.WriteLost(w, u.mappers...) })
}
