package report

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pollux/pollux/stages/embeddings"
	"github.com/pollux/pollux/stages/ids"
	"github.com/pollux/pollux/stages/internal/figures"
	"github.com/pollux/pollux/stages/internal/geneid"
	"github.com/pollux/pollux/stages/internal/geneset"
	"github.com/pollux/pollux/stages/internal/geometry"
	"github.com/pollux/pollux/stages/internal/random"
	"github.com/pollux/pollux/stages/internal/table"
	"github.com/pollux/pollux/workflow"
)

// maxUnchosen is the most sets that are marked without being named.
const maxUnchosen = 12

// readMarked returns the sets to mark.
func (r *reporter) readMarked() (marked []geneset.Set, _ error) {
	switch {
	case !workflow.Given(r.Sets) && r.Mark != nil:
		return nil, errors.New("mark needs the input sets, a GMT file that has them")
	case !workflow.Given(r.Sets):
		return nil, nil
	case !workflow.Given(r.Embedding) && r.having(embeddingFile) == nil:
		return nil, errors.New("sets are marked on a map of the genes, but there is no embedding; add one to results, or give the input embedding")
	}
	sets, err := workflow.Parse(r.Job, r.Sets, geneset.ReadGMT)
	if err != nil || r.Mark == nil && len(sets) <= maxUnchosen {
		return sets, err
	} else if r.Mark == nil {
		return nil, fmt.Errorf("%s has %d sets, too many to mark them all; choose some with mark, from %s", r.Origin(r.Sets), len(sets), choices(sets, ""))
	}
	for _, name := range r.Mark {
		at := slices.IndexFunc(sets, func(s geneset.Set) bool { return s.Name == name })
		if at < 0 {
			at = slices.IndexFunc(sets, func(s geneset.Set) bool { return strings.EqualFold(s.Description, name) })
		}
		if at < 0 {
			return nil, fmt.Errorf("mark is %q, which is no set of %s; the choices are %s", name, r.Origin(r.Sets), choices(sets, name))
		}
		marked = append(marked, sets[at])
	}
	return marked, nil
}

// choices lists a few sets, first those that have the text in their name or description.
func choices(sets []geneset.Set, text string) string {
	var likely, others []string
	for _, s := range sets {
		if strings.Contains(strings.ToLower(s.Name+" "+s.Description), strings.ToLower(text)) {
			likely = append(likely, s.Name)
		} else {
			others = append(others, s.Name)
		}
	}
	return table.Few(append(likely, others...))
}

func (r *reporter) drawGenes(marked []geneset.Set) error {
	known, err := ids.Load(r.Job, r.IDs)
	if err == nil && workflow.Given(r.Embedding) {
		err = r.mapGenes("", r.Embedding, r.GeneList, marked, known)
	}
	for _, member := range r.having(embeddingFile) {
		if err == nil {
			err = r.mapGenes(member.Label, member.File(embeddingFile), workflow.File{}, marked, known)
		}
	}
	return err
}

func (r *reporter) mapGenes(label string, embedding, geneList workflow.File, marked []geneset.Set, known *geneid.Table) error {
	m, err := embeddings.Read(r.Job, embedding, geneList)
	if err != nil {
		return err
	}
	var match geneset.Match
	if marked != nil {
		if match, err = geneset.MatchGenes(marked, m.RowNames, known); err != nil {
			return fmt.Errorf("%s does not fit %s: %w", r.Origin(r.Sets), r.Origin(embedding), err)
		}
		if match.Lost() != nil {
			r.note("%d of the %d sets are marked on %s: %s", len(match.Sets), len(marked), cmp.Or(label, "the embedding"), match.Summary())
		}
	}
	geometry.Directions(m.Values)
	places, err := geometry.TSNE(r.Parallel, m.Values, random.Stream(r.Seed, "gene map", 0))
	if err == nil {
		r.add(label, figures.GeneMap(m.RowNames, places, match))
	}
	return err
}
