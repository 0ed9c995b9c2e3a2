package benchmark

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/pollux/pollux/stages/internal/geneset"
	"github.com/pollux/pollux/stages/internal/ontology"
	"github.com/pollux/pollux/stages/internal/table"
	"github.com/pollux/pollux/workflow"
)

// Resnik is the stage type benchmark.resnik.
var Resnik = &workflow.Type{
	Name: "benchmark.resnik", Version: 1, Makes: "resnik", Spec: resnik{},
	Help: "Follows the mean Resnik similarity of pairs of terms down the order of their scores: do high scores join terms that are close in the ontology?",
	Results: []workflow.Result{
		{Name: "resnik.svg", Help: "a curve for each of the scores"},
		{Name: "resnik.tsv", Help: "its points: scores, pairs, share, mean_resnik"},
		{Name: "pairs.tsv", Help: "the top pairs of each: scores, set, against, score, resnik, ancestor, description"},
	},
}

type resnik struct {
	Scores   workflow.Input `in:"scores" kinds:"files" file:"z.tsv" list:"true" help:"matrices of scores with terms for rows and columns, such as a gathered andes.compare"`
	Ontology workflow.File  `in:"ontology" file:"go-basic.obo" help:"an OBO file, or a table of terms and their parents"`
	Sets     workflow.Input `in:"sets" kinds:"files" file:"sets.gmt" list:"true" help:"GMT files of the terms' genes, one for each species, which say how informative a term is"`
	Top      int            `with:"top" default:"1000" min:"0" help:"the number of pairs to list for each of the scores"`
}

func (r resnik) Split(*workflow.Job) (*workflow.Work, error) {
	needs := workflow.Needs{Memory: 100 << 20}
	for _, member := range r.Scores {
		file := member.Files[0]
		needs.Memory, needs.Seconds = max(needs.Memory, 100<<20+2*scoresBytes(file)), needs.Seconds+float64(file.Size)/40e6
	}
	return &workflow.Work{Step: r, Needs: needs}, nil
}

func (r resnik) Run(job *workflow.Job) error {
	o, err := workflow.Parse(job, r.Ontology, ontology.Read)
	if err != nil {
		return err
	}
	information, err := r.readInformation(job, o)
	if err != nil {
		return err
	}
	strangers := map[string]bool{}
	findTerms := func(ids []string) (terms []*ontology.Term) {
		for _, id := range ids {
			term, _ := o.Find(id)
			if !information.Has(term) {
				term, strangers[id] = nil, true
			}
			terms = append(terms, term)
		}
		return terms
	}
	var curves []curve
	for _, member := range r.Scores {
		if len(member.Files) != 1 {
			return fmt.Errorf("each of the scores must be one file, and %s has %d", cmp.Or(member.Label, "one"), len(member.Files))
		}
		m, err := readScores(job, member.Files[0])
		if err != nil {
			return err
		}
		c := curve{name: r.nameOf(member)}
		rows, columns := findTerms(m.RowNames), findTerms(m.ColNames)
		if err := c.follow(job.Parallel, m, rows, columns, information, r.Top); err != nil {
			return fmt.Errorf("%s: %w", job.Origin(member.Files[0]), err)
		}
		curves = append(curves, c)
		job.Progress(float64(len(curves)) / float64(len(r.Scores)))
	}
	if len(strangers) > 0 {
		job.Note("left out %d terms that the ontology or the sets lack: %s", len(strangers), table.Few(slices.Sorted(maps.Keys(strangers))))
	}
	return errors.Join(
		job.Write("resnik.svg", func(w io.Writer) error { return drawCurves(w, curves) }),
		job.Write("resnik.tsv", func(w io.Writer) error { return writeCurves(w, curves) }),
		job.Write("pairs.tsv", func(w io.Writer) error { return writePairs(w, curves) }),
	)
}

// nameOf leaves out the stage where the gathered values say enough.
func (r resnik) nameOf(member workflow.Member) string {
	if len(member.Sweep) == 1 && !slices.ContainsFunc(r.Scores, func(other workflow.Member) bool { return other.Source() != member.Source() }) {
		return member.Sweep[0].Value
	}
	return cmp.Or(member.Label, "scores")
}

// readInformation keeps each file's genes apart, as two species may use one id.
func (r resnik) readInformation(job *workflow.Job, o *ontology.Ontology) (*ontology.Information, error) {
	var genes [][]*ontology.Term
	for _, member := range r.Sets {
		for _, file := range member.Files {
			sets, err := workflow.Parse(job, file, geneset.ReadGMT)
			if err != nil {
				return nil, err
			}
			place := map[string]int{}
			for _, set := range sets {
				term, _ := o.Find(set.Name)
				for i := 0; term != nil && i < len(set.Genes); i++ {
					at, seen := place[set.Genes[i]]
					if !seen {
						at = len(genes)
						place[set.Genes[i]], genes = at, append(genes, nil)
					}
					genes[at] = append(genes[at], term)
				}
			}
			if len(place) == 0 {
				return nil, fmt.Errorf("%s: no set is a term of the ontology; they have names such as %s, and it has ids such as %s", job.Origin(file), sets[0].Name, o.Terms[0].ID)
			}
		}
	}
	return ontology.NewInformation(genes), nil
}
