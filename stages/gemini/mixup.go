package gemini

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"

	"github.com/pollux/pollux/stages/internal/random"
	"github.com/pollux/pollux/stages/internal/table"
	"github.com/pollux/pollux/workflow"
)

// Mixup is the stage type mixup.
var Mixup = &workflow.Type{
	Name: "mixup", Version: 1, Makes: "mixture", Spec: mixup{},
	Help:    "Draws pairs of networks by weight, and mixes each pair's walks into a new member.",
	Results: []workflow.Result{{Name: "samples.tsv", Help: "first, second, lambda: the first network's share"}},
}

type mixup struct {
	Diffusion workflow.Input `in:"diffusion" kinds:"diffusion" help:"the walks, from rwr"`
	Weights   workflow.File  `in:"weights" file:"clusters.tsv" optional:"true" help:"a table with the columns network and weight; without it, all weigh the same"`
	Samples   *int           `with:"samples" min:"1" max:"1000000" help:"the number of mixtures; by default, the number of networks"`
	Fraction  *float64       `with:"fraction" min:"0.0001" max:"100" help:"the number of mixtures as a multiple of the number of networks, rounded up"`
	Lambda    *float64       `with:"lambda" min:"0" max:"1" help:"the first network's share of every mixture; by default, drawn uniformly for each"`
	Seed      int            `with:"seed" default:"1" min:"0" help:"the random seed"`
}

func (m mixup) Check() error {
	if m.Samples != nil && m.Fraction != nil {
		return errors.New("give samples or fraction, not both")
	}
	return nil
}

func (m mixup) Run(job *workflow.Job) error {
	c, w, err := openDiffusion(job, m.Diffusion)
	if err != nil {
		return err
	}
	names := c.Names()
	weights := slices.Repeat([]float64{1}, len(names))
	if workflow.Given(m.Weights) {
		weights, err = workflow.Parse(job, m.Weights, func(name string, r io.Reader) ([]float64, error) { return readWeights(name, r, names) })
		if err != nil {
			return err
		}
	}
	w.Mixtures = m.draw(weights)
	return errors.Join(saveDiffusion(job, m.Diffusion[0], w), job.Write("samples.tsv", func(out io.Writer) error {
		t := table.NewWriter(out, "first", "second", "lambda")
		for _, sample := range w.Mixtures {
			t.Text(names[sample.First], names[sample.Second]).Float(sample.Lambda).EndRow()
		}
		return t.Flush()
	}))
}

func (m mixup) draw(weights []float64) []mixture {
	count := len(weights)
	if m.Samples != nil {
		count = *m.Samples
	} else if m.Fraction != nil {
		count = int(math.Ceil(*m.Fraction * float64(count) * (1 - 1e-12))) // 0.07 of 100 is 7
	}
	cumulative, mixtures := floats.CumSum(make([]float64, len(weights)), weights), make([]mixture, count)
	for i := range mixtures {
		rng := random.Stream(m.Seed, "mixture", i)
		pick := func() int { return sort.SearchFloat64s(cumulative, (1-rng.Float64())*cumulative[len(cumulative)-1]) }
		if mixtures[i] = (mixture{pick(), pick(), rng.Float64()}); m.Lambda != nil {
			mixtures[i].Lambda = *m.Lambda
		}
	}
	return mixtures
}

// readWeights returns the weight of each of the sorted names.
func readWeights(name string, file io.Reader, names []string) ([]float64, error) {
	weights, given := make([]float64, len(names)), make([]bool, len(names))
	err := table.ReadColumns(name, file, []string{"network", "weight"}, func(r *table.Reader, fields []string) (err error) {
		at, known := slices.BinarySearch(names, fields[0])
		if !known {
			return r.Errorf("there is no network %q among %s", fields[0], table.Few(names))
		} else if given[at] {
			return r.Errorf("the network %q has a weight already", fields[0])
		}
		if weights[at], err = r.Number(fields[1]); weights[at] < 0 {
			return r.Errorf("the weight %s is negative", fields[1])
		}
		given[at] = true
		return err
	})
	if err != nil {
		return nil, err
	}
	if at := slices.Index(given, false); at >= 0 {
		return nil, fmt.Errorf("%s has no weight for the network %q", name, names[at])
	}
	if total := floats.Sum(weights); total == 0 || math.IsInf(total, 0) {
		return nil, fmt.Errorf("%s: the weights add up to %g", name, total)
	}
	return weights, nil
}
