// Package simulate has the stage that makes up data.
package simulate

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/pollux/pollux/stages/internal/geneset"
	"github.com/pollux/pollux/stages/internal/simulation"
	"github.com/pollux/pollux/stages/internal/table"
	"github.com/pollux/pollux/stages/networks"
	"github.com/pollux/pollux/workflow"
)

// Type is the stage type simulate.
var Type = &workflow.Type{
	Name: "simulate", Version: 1, Makes: networks.Kind, Spec: spec{},
	Help: "Makes up networks, gene sets and a ranking around planted modules of genes.",
	Results: append(slices.Clip(networks.Results),
		workflow.Result{Name: "sets.gmt", Help: "the modules, and pathways of three modules, each without a tenth of its genes"},
		workflow.Result{Name: "ranking.rnk", Help: "a score for each gene, high in module1 and low in module2"},
		workflow.Result{Name: "edges/*.tsv", Help: "each network as an edge list, if edge_lists is set"},
		workflow.Result{Name: workflow.MetricsFile, Help: "networks, genes, edges"}),
}

type spec struct {
	Genes     int     `with:"genes" default:"1000" min:"20" max:"2000000" help:"the number of genes"`
	Networks  int     `with:"networks" default:"24" min:"1" max:"100000" help:"the number of networks: every third is broad and noisy, the others small and clean"`
	Degree    float64 `with:"degree" default:"12" min:"1" max:"10000" help:"about the mean number of a gene's partners in a network; 55 gives the shape of the human collection"`
	EdgeLists bool    `with:"edge_lists" default:"false" help:"also write the networks as text"`
	Seed      int     `with:"seed" default:"1" min:"0" help:"the random seed"`
}

// atOnce bounds how many networks are in memory.
const atOnce = 12

func (s spec) Split(*workflow.Job) (*workflow.Work, error) {
	edges := int64(float64(s.Genes) * s.Degree * 0.6) // of a broad network
	return &workflow.Work{Step: s, Needs: workflow.Needs{
		Memory: atOnce * 40 * edges, Disk: 12 * edges * int64(s.Networks) / 3, Seconds: float64(edges) * float64(s.Networks) / 20e6,
	}}, nil
}

func (s spec) Sketch(job *workflow.Job) error {
	world := simulation.New(s.Genes, s.Seed)
	return errors.Join(writeTruth(job, world), networks.Sketch(job, world.Genes, s.Networks, func(i int) (e networks.Entry) {
		e.Genes, e.Edges = world.Size(i, s.Degree)
		return e
	}))
}

func (s spec) Run(job *workflow.Job) error {
	world := simulation.New(s.Genes, s.Seed)
	entries, errs := make([]networks.Entry, s.Networks), make([]error, s.Networks)
	genes := map[string]bool{}
	var mu sync.Mutex
	for from := 0; from < s.Networks; from += atOnce {
		err := job.Parallel(min(atOnce, s.Networks-from), func(k int) {
			i := from + k
			net, evidence := world.Network(i, s.Degree)
			mu.Lock()
			for _, gene := range net.Genes {
				genes[gene] = true
			}
			mu.Unlock()
			name := fmt.Sprintf("simulated-%0*d", len(fmt.Sprint(s.Networks)), i+1)
			entries[i], errs[i] = networks.Store(job, i, name, evidence, net)
			if s.EdgeLists && errs[i] == nil {
				errs[i] = job.Write("edges/"+name+".tsv", net.WriteEdgeList)
			}
		})
		if err = cmp.Or(err, cmp.Or(errs[from:min(from+atOnce, s.Networks)]...)); err != nil {
			return err
		}
		job.Progress(float64(from) / float64(s.Networks))
	}
	collection, err := networks.Save(job, entries, genes)
	if err != nil {
		return err
	}
	job.Note("these data are simulated; results from them say nothing about biology")
	return errors.Join(writeTruth(job, world), workflow.WriteJSON(job, workflow.MetricsFile, collection.Totals()))
}

func writeTruth(job *workflow.Job, world *simulation.World) error {
	return errors.Join(
		job.Write("sets.gmt", func(w io.Writer) error { return geneset.WriteGMT(w, world.Sets()) }),
		job.Write("ranking.rnk", func(out io.Writer) error {
			w := table.NewWriter(out)
			for i, score := range world.Ranking() {
				w.Text(world.Genes[i]).Float32(float32(score)).EndRow()
			}
			return w.Flush()
		}),
	)
}
