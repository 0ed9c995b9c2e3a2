package neural

import (
	"gonum.org/v1/gonum/stat"

	"github.com/pollux/pollux/stages/embeddings"
	"github.com/pollux/pollux/stages/internal/bionic"
	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/nn"
	"github.com/pollux/pollux/stages/networks"
	"github.com/pollux/pollux/workflow"
)

// BIONIC is the stage type embedding.bionic.
var BIONIC = &workflow.Type{
	Name: "embedding.bionic", Version: 2, Makes: "embedding", Spec: integration{},
	Help:    "Embeds several networks by BIONIC (Forster et al. 2022): a graph attention encoder for each, trained to reconstruct them all from one embedding.",
	Results: results,
}

type integration struct {
	Networks   workflow.Input `in:"networks" kinds:"networks" help:"the networks"`
	Dim        int            `with:"dim" default:"512" min:"1" max:"100000" help:"the number of dimensions"`
	Heads      int            `with:"heads" default:"10" min:"1" max:"100" help:"the attention heads of each network"`
	HeadSize   int            `with:"head_size" default:"64" min:"1" max:"1000" help:"the units of a head"`
	Neighbours int            `with:"neighbours" default:"2" min:"1" max:"1000" help:"how many of a gene's neighbours training samples in each of the two hops"`
	Batch      int            `with:"batch" default:"2048" min:"2" max:"1000000" help:"the most genes in a step"`
	Rate       float64        `with:"rate" default:"0.0005" min:"0" help:"Adam's learning rate"`
	Epochs     int            `with:"epochs" default:"3000" min:"1" max:"1000000" help:"the most passes over all genes"`
	Patience   int            `with:"patience" default:"100" min:"0" help:"stop once the mean loss of so many epochs is less than 1% below that of as many before; 0 never stops early"`
	Seed       int            `with:"seed" default:"1" min:"0" help:"the random seed"`
}

func (b integration) Check() error { return checkRate(b.Rate) }

func (b integration) settings() bionic.Settings {
	return bionic.Settings{Dim: b.Dim, Heads: b.Heads, HeadSize: b.HeadSize, Neighbours: b.Neighbours, Batch: b.Batch, Rate: b.Rate, Seed: b.Seed}
}

func (b integration) Split(job *workflow.Job) (*workflow.Work, error) {
	c, err := networks.Open(job, b.Networks[0])
	var sizes []bionic.Size
	for _, e := range c.Networks {
		sizes = append(sizes, bionic.Size{Genes: e.Genes, Edges: e.Edges})
	}
	epochs, s := b.Epochs, b.settings()
	if b.Patience > 0 {
		epochs = min(epochs, usualPatiences*min(b.Patience, epochs))
	}
	memory := s.Bytes(c.Size, sizes)
	setUp, finish := embeddings.LoadSeconds(c)+setUpSeconds(memory), s.EmbedSeconds(sizes)+embeddings.WriteSeconds(c.Size, b.Dim)
	return &workflow.Work{Step: b, Needs: embeddings.WithCoresForTime(workflow.Needs{
		Memory:  memory,
		Disk:    2*s.StateBytes(sizes) + 12*int64(b.Dim)*int64(c.Size), // two checkpoints, and the result
		Seconds: setUp + float64(epochs)*s.Seconds(c.Size, sizes) + finish,
	})}, err
}

// leastGain is the part of the loss that patience epochs must take off. Training tends to last usualPatiences of them.
const leastGain, usualPatiences = 0.01, 15

// settled compares means, as one epoch's loss depends on which edges fell inside its batches.
func (b integration) settled(losses []float64) bool {
	if b.Patience == 0 || len(losses)/2 < b.Patience {
		return false
	}
	recent := losses[len(losses)-2*b.Patience:]
	return stat.Mean(recent[b.Patience:], nil) > (1-leastGain)*stat.Mean(recent[:b.Patience], nil)
}

func (b integration) load(job *workflow.Job) (genes []string, all []bionic.Network, err error) {
	c, genes, err := networks.OpenWithGenes(job, b.Networks[0])
	if err != nil {
		return nil, nil, err
	}
	loader := embeddings.Loader{Job: job}
	for _, entry := range c.Networks {
		net, err := loader.Load(entry)
		if err != nil {
			return nil, nil, err
		}
		all = append(all, bionic.Network{Graph: net.Graph(), Positions: net.Positions(genes)})
	}
	loader.Note()
	return genes, all, nil
}

func (b integration) Run(job *workflow.Job) error {
	genes, all, err := b.load(job)
	if err != nil {
		return err
	}
	cpu := linalg.NewCPU(job.Parallel)
	m := bionic.New(cpu, len(genes), all, b.settings())
	if err := (training{cpu: cpu, state: m.State(), names: []string{"loss"}, passes: []nn.Pass{m.Pass()}, epochs: b.Epochs, settled: b.settled}).run(job); err != nil {
		return err
	}
	features := m.Embed()
	if err := cpu.Err(); err != nil {
		return err
	}
	return embeddings.Write(job, genes, features)
}
