// Package report has the stage that draws other stages' results.
package report

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/pollux/pollux/stages/gemini"
	"github.com/pollux/pollux/stages/ids"
	"github.com/pollux/pollux/stages/internal/figures"
	"github.com/pollux/pollux/stages/networks"
	"github.com/pollux/pollux/stages/outcomes"
	"github.com/pollux/pollux/workflow"
)

// Type is the stage type report.
var Type = &workflow.Type{
	Name: "report", Version: 4, Makes: "report", Spec: spec{},
	Help: "Draws the figures that its results call for, on one page that works offline.",
	Results: []workflow.Result{
		{Name: "report.html", Help: "every figure, with its caption"},
		{Name: "*.svg", Help: "each figure"},
		{Name: "*.tsv", Help: "the table that each figure was drawn from"},
	},
}

type spec struct {
	Results   workflow.Input `in:"results" kinds:"any,diffusion" list:"true" traced:"true" located:"true" help:"the stages to draw"`
	Embedding workflow.File  `in:"embedding" file:"embedding.tsv" optional:"true" help:"an embedding of your own to map, besides any among the results"`
	GeneList  workflow.File  `in:"genelist" file:"genes.txt" optional:"true" help:"the genes of its rows, if it is a bare matrix"`
	Sets      workflow.File  `in:"sets" file:"sets.gmt" optional:"true" help:"a GMT file with the sets to mark on the maps of genes"`
	IDs       workflow.Input `in:"ids" kinds:"files" list:"true" optional:"true" help:"tables of gene ids, where the sets use others than the embedding"`
	Groups    workflow.File  `in:"groups" file:"groups.tsv" optional:"true" help:"rows of a set's or ranking's name and its group, to colour the heat maps and their PCA"`

	X      *string  `with:"x" help:"the gathered parameter to draw the metrics against; by default the numeric one with the most values"`
	Y      []string `with:"y" help:"the metrics to draw; by default all that vary"`
	Colour *string  `with:"colour" help:"the gathered parameter, or stage, that sets the colours"`
	Facet  *string  `with:"facet" help:"the gathered parameter, or stage, whose values each get their own panels of a sweep"`
	outcomes.Pairing
	Mark  []string `with:"mark" help:"the sets to mark, by name or description; by default all, if there are at most 12"`
	MinZ  *float64 `with:"min_z" help:"keep only the rows and columns of z.tsv with a score this strong"`
	Top   int      `with:"top" default:"50" min:"1" max:"500" help:"the most rows and columns in a heat map, and the most rankings with running sums"`
	Limit int      `with:"limit" default:"6" min:"1" help:"the most results that get each kind of map, heat map or running sums"`
	Seed  int      `with:"seed" default:"1" min:"0" help:"the random seed of the maps, and of the sampled pairs of networks"`
}

// Split only sizes the work up. Figures are made one at a time, so the largest counts.
func (s spec) Split(job *workflow.Job) (*workflow.Work, error) {
	largest := 16 * s.Embedding.Size // it may be compressed
	for _, member := range s.Results {
		for _, name := range []string{featuresFile, embeddingFile, scoresFile} {
			largest = max(largest, 6*member.File(name).Size)
		}
		if isDiffusion(member) {
			c, err := networks.Open(job, member)
			if err != nil {
				return nil, err
			}
			largest = max(largest, gemini.DistancesBytes(c)+8*int64(c.Size)*int64(len(c.Networks)))
		}
	}
	return &workflow.Work{Step: s, Needs: workflow.Needs{Memory: 200<<20 + largest + ids.Bytes(ids.Tables(s.IDs)), Seconds: 1 + float64(largest)/30e6}}, nil
}

// A reporter is a report at work.
type reporter struct {
	spec
	*workflow.Job
	page  figures.Page
	named map[string]int
}

func (s spec) Run(job *workflow.Job) error {
	r := &reporter{spec: s, Job: job, named: map[string]int{}}
	studies, errStudies := r.readStudies()
	marked, errMarked := r.readMarked()
	if err := cmp.Or(errStudies, errMarked); err != nil {
		return err
	}
	steps := []func() error{
		func() error { return r.drawStudies(studies) }, r.drawCalibration, r.drawResnik, r.drawNetworks,
		func() error { return r.drawGenes(marked) }, r.drawScores, r.drawRunningSums,
	}
	for i, step := range steps {
		if err := step(); err != nil {
			return err
		}
		job.Progress(float64(i+1) / float64(len(steps)+1))
	}
	if r.page.Figures == nil {
		for _, study := range studies {
			r.add("", study.Comparison(true)...)
		}
	}
	if r.page.Figures == nil {
		return errors.New(strings.Join(append(r.page.Notes, "the results have nothing to draw; report draws any stage's metrics.json, "+
			"pooling (with its networks, clustering and rwr), embeddings, the benchmarks, andes.compare and andes.ranked"), "; "))
	}
	return r.write()
}

// add names the figures' files, and says in their titles which result they are of.
func (r *reporter) add(of string, made ...figures.Figure) {
	for _, f := range made {
		r.named[f.Name]++
		if r.named[f.Name] > 1 {
			f.Name = fmt.Sprint(f.Name, "-", r.named[f.Name])
		}
		if of != "" {
			f.Title += ": " + of
		}
		r.page.Figures = append(r.page.Figures, f)
	}
}

// note tells both the user and the page's readers.
func (r *reporter) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(r.page.Notes, text) {
		r.Note("%s", text)
		r.page.Notes = append(r.page.Notes, text)
	}
}

// describeRun tells the page's readers what they could not know from the figures.
func (r *reporter) describeRun() {
	for _, s := range r.Results[0].Trace.Set {
		r.page.Set = append(r.page.Set, s.Name+" = "+s.Value)
	}
	seen := map[string]bool{}
	for _, member := range r.Results {
		for _, note := range member.Trace.Notes {
			if !seen[note] {
				seen[note], r.page.Remarks = true, append(r.page.Remarks, note)
			}
		}
	}
}

func (r *reporter) write() error {
	r.describeRun()
	errs := []error{r.Write("report.html", r.page.Write)}
	for _, f := range r.page.Figures {
		errs = append(errs, r.Write(f.Name+".tsv", f.WriteTable), r.Write(f.Name+".svg", func(w io.Writer) error {
			_, err := w.Write(f.SVG)
			return err
		}))
	}
	return errors.Join(errs...)
}
