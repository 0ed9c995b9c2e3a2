package gemini

import (
	"io"

	"github.com/pollux/pollux/stages/devices"
	"github.com/pollux/pollux/stages/internal/diffusion"
	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/table"
	"github.com/pollux/pollux/stages/networks"
	"github.com/pollux/pollux/workflow"
)

const featuresFile = "features.tsv"

// Pooling is the stage type pooling.
var Pooling = &workflow.Type{
	Name: "pooling", Version: 1, Makes: "features", Spec: pooling{}, GPU: true,
	Help:    "Sums up each network by one moment of each gene's column of its diffusion matrix.",
	Results: []workflow.Result{{Name: featuresFile, Help: "one row a network, one column a gene"}},
	Steps:   map[string]workflow.Step{"network": poolNetwork{}, "table": poolTable{}},
}

type pooling struct {
	Diffusion workflow.Input `in:"diffusion" kinds:"diffusion" help:"the walks, from rwr"`
	Moment    string         `with:"moment" default:"kurtosis" oneof:"kurtosis,skewness,variance,mean" help:"the moment to take"`
}

func (p pooling) Split(job *workflow.Job) (*workflow.Work, error) {
	c, w, err := openDiffusion(job, p.Diffusion)
	if err != nil {
		return nil, err
	}
	cells := int64(c.Size) * int64(len(c.Networks))
	work := &workflow.Work{
		Step:  poolTable{c.Genes, c.Names(), p.Moment},
		Needs: workflow.Needs{Memory: 4 * cells, Disk: 10 * cells, Seconds: float64(cells) / 20e6, Serial: true},
	}
	price := pricesFor(job)
	for _, e := range c.Networks {
		needs := workflow.Needs{Memory: price.walkBytes(e), Disk: 60 * int64(e.Genes), Seconds: price.walk(e).seconds()}
		work.Parts = append(work.Parts, &workflow.Work{
			Step:  poolNetwork{e.File, c.Size, w.Restart},
			Needs: devices.OnGPU(job, needs, diffusion.WideWalkBytes(e.Genes)+linalg.WideInvertBytes(e.Genes), needs.Seconds),
		})
	}
	return work, nil
}

// poolNetwork keeps the power sums, from which any moment follows.
type poolNetwork struct {
	Network workflow.File `in:"network"`
	Genes   int           `with:"genes"`
	Restart float64       `with:"restart"`
}

const pooledFile = "pooled.json"

type pooled struct {
	Genes []string `json:"genes"`
	// Sums has the bytes of each gene's diffusion.PowerSums.
	Sums []byte `json:"sums"`
}

func (p poolNetwork) Run(job *workflow.Job) error {
	net, err := networks.Load(job, p.Network)
	if err != nil {
		return err
	}
	sums, err := devices.Compute(job, func(dev linalg.Device) ([]diffusion.PowerSums, error) {
		walk, err := diffusion.NewWalk(dev, net, p.Genes, p.Restart)
		if err != nil {
			return nil, err
		}
		return walk.Pool()
	})
	if err != nil {
		return err
	}
	return workflow.WriteJSON(job, pooledFile, pooled{net.Genes, linalg.Bytes(sums)})
}

type poolTable struct {
	Genes    workflow.File `in:"genes"`
	Networks []string      `with:"networks"`
	Moment   string        `with:"moment"`
}

func (p poolTable) Run(job *workflow.Job) error {
	genes, err := networks.ReadGenes(job, p.Genes)
	if err != nil {
		return err
	}
	features := table.Matrix{RowNames: p.Networks, ColNames: genes, Values: linalg.New(len(p.Networks), len(genes))}
	absent := float32(diffusion.Absent.Moment(p.Moment, len(genes)))
	for i, part := range job.Parts {
		own, err := workflow.ReadJSON[pooled](job, part.File(pooledFile))
		if err != nil {
			return err
		}
		sums, next := make([]diffusion.PowerSums, len(own.Genes)), 0
		copy(linalg.Bytes(sums), own.Sums)
		for j, gene := range genes {
			value := absent
			if next < len(sums) && own.Genes[next] == gene {
				value, next = float32(sums[next].Moment(p.Moment, len(genes))), next+1
			}
			features.Values.Set(i, j, value)
		}
	}
	return job.Write(featuresFile, func(w io.Writer) error { return features.Write(w, "network") })
}
