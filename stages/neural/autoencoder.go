package neural

import (
	"github.com/pollux/pollux/stages/embeddings"
	"github.com/pollux/pollux/stages/internal/autoencoder"
	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/netmf"
	"github.com/pollux/pollux/stages/internal/network"
	"github.com/pollux/pollux/stages/internal/nn"
	"github.com/pollux/pollux/workflow"
)

// Autoencoder is the stage type embedding.autoencoder.
var Autoencoder = &workflow.Type{
	Name: "embedding.autoencoder", Version: 3, Makes: "embedding", Spec: single{},
	Help:    "Embeds a network by the structure-preserving autoencoder of Li et al. 2023, which reconstructs NetMF's matrix and keeps neighbours close.",
	Results: results,
}

// Coder has the parameters of an autoencoder.
type Coder struct {
	Dim    int     `with:"dim" default:"128" min:"1" max:"100000" help:"the number of dimensions"`
	Hidden int     `with:"hidden" default:"1024" min:"1" max:"100000" help:"the units of the layers on either side of the embedding"`
	Window int     `with:"window" default:"10" min:"1" max:"1000" help:"the longest walk in NetMF's matrix"`
	Batch  int     `with:"batch" default:"128" min:"2" help:"the genes in a step"`
	Rate   float64 `with:"rate" default:"0.001" min:"0" help:"Adam's learning rate"`
	Seed   int     `with:"seed" default:"1" min:"0" help:"the random seed"`
}

// Check implements workflow.Checker.
func (c Coder) Check() error { return checkRate(c.Rate) }

func (c Coder) settings() autoencoder.Settings {
	return autoencoder.Settings{Hidden: c.Hidden, Dim: c.Dim, Batch: c.Batch, Rate: c.Rate, Seed: c.Seed}
}

func (c Coder) needs(size embeddings.GraphSize, epochs int) workflow.Needs {
	memory := size.Bytes() + netmf.ExactBytes(size.Genes, size.Edges) + c.settings().Bytes(size.Genes)
	setUp := size.Seconds + netmf.ExactSeconds(size.Genes, size.Edges, c.Window) + setUpSeconds(memory)
	return workflow.Needs{
		Memory:  memory,
		Disk:    2*24*int64(c.Hidden)*int64(size.Genes) + 12*int64(c.Dim)*int64(size.Genes), // two checkpoints, and the result
		Seconds: setUp + float64(epochs)*c.settings().Seconds(size.Genes) + embeddings.WriteSeconds(size.Genes, c.Dim),
	}
}

func (c Coder) model(job *workflow.Job, cpu *linalg.CPU, g *network.Graph) (*autoencoder.Model, error) {
	profiles, err := netmf.NewExact(g, c.Window, 1).Whole(job.Parallel)
	if err != nil {
		return nil, err
	}
	return autoencoder.New(cpu, g, profiles, c.settings()), nil
}

// writeCodes writes the models' genes, one model after the other.
func (c Coder) writeCodes(job *workflow.Job, cpu *linalg.CPU, names []string, models ...*autoencoder.Model) error {
	codes, done := linalg.New(len(names), c.Dim), 0
	for _, m := range models {
		m.Embed(codes.RowRange(done, done+m.Genes()))
		done += m.Genes()
	}
	if err := cpu.Err(); err != nil {
		return err
	}
	if len(models) > 1 {
		return embeddings.WriteJoint(job, names, codes)
	}
	return embeddings.Write(job, names, codes)
}

type single struct {
	Networks workflow.Input `in:"networks" kinds:"networks" help:"the network; of several, their mean"`
	Coder
	Epochs int `with:"epochs" default:"10" min:"1" max:"1000000" help:"the passes over all genes"`
}

func (s single) Split(job *workflow.Job) (*workflow.Work, error) {
	size, err := embeddings.Measure(job, s.Networks)
	return &workflow.Work{Step: s, Needs: embeddings.WithCoresForTime(s.needs(size, s.Epochs))}, err
}

func (s single) Run(job *workflow.Job) error {
	g, err := embeddings.Graph(job, s.Networks)
	if err != nil {
		return err
	}
	cpu := linalg.NewCPU(job.Parallel)
	m, err := s.model(job, cpu, g)
	if err != nil {
		return err
	}
	if err := (training{cpu: cpu, state: m.State(), names: []string{"loss"}, passes: []nn.Pass{m.Pass()}, epochs: s.Epochs}).run(job); err != nil {
		return err
	}
	return s.writeCodes(job, cpu, g.Genes, m)
}
