package neural

import (
	"errors"
	"io"
	"slices"

	"github.com/pollux/pollux/stages/embeddings"
	"github.com/pollux/pollux/stages/ids"
	"github.com/pollux/pollux/stages/internal/autoencoder"
	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/network"
	"github.com/pollux/pollux/stages/internal/nn"
	"github.com/pollux/pollux/stages/internal/ortholog"
	"github.com/pollux/pollux/workflow"
)

// ETNA is the stage type embedding.etna.
var ETNA = &workflow.Type{
	Name: "embedding.etna", Version: 4, Makes: "embedding", Spec: etna{},
	Help: "Embeds two species' networks in one space by ETNA (Li et al. 2023): an autoencoder for each, aligned on orthologs.",
	Results: append(append([]workflow.Result{embeddings.JointResult}, results[1:]...),
		workflow.Result{Name: embeddings.OriginsFile, Help: "each gene's name in the embedding, its id, and the input that it is from"},
		workflow.Result{Name: pairsFile, Help: "the pairs of orthologs that were used, by those names"}),
}

type etna struct {
	Networks  workflow.Input `in:"networks" kinds:"networks" help:"one species' network; of several, their mean"`
	Other     workflow.Input `in:"other" kinds:"networks" help:"the other species'"`
	Orthologs workflow.File  `in:"orthologs" file:"orthologs.tsv" help:"a table with a gene of each species on a row, or with a gene and its group, as HomoloGene has"`
	IDs       workflow.Input `in:"ids" kinds:"files" list:"true" optional:"true" help:"tables of gene ids, where the orthologs have others than the networks"`
	Coder
	Rounds int     `with:"rounds" default:"10" min:"1" max:"1000000" help:"each is an epoch of either species, and one of the orthologs"`
	Prefix *string `with:"prefix" help:"text to put before every id of the other species in the embedding"`
}

func (e etna) inputs() [2]workflow.Input { return [2]workflow.Input{e.Networks, e.Other} }

func (e etna) Split(job *workflow.Job) (*workflow.Work, error) {
	total := workflow.Needs{Memory: ids.Bytes(ids.Tables(e.IDs))}
	var genes [2]int
	for side, input := range e.inputs() {
		size, err := embeddings.Measure(job, input)
		if err != nil {
			return nil, err
		}
		own := e.needs(size, e.Rounds)
		genes[side], total.Memory, total.Disk, total.Seconds = size.Genes, total.Memory+own.Memory, total.Disk+own.Disk, total.Seconds+own.Seconds
	}
	alignment := e.settings().AlignmentBytes(genes[0] + genes[1])
	total.Memory += alignment
	total.Disk += 2 * alignment
	// Most genes of the smaller network have one ortholog.
	total.Seconds += float64(e.Rounds) * e.settings().AlignmentSeconds(genes[0]+genes[1], min(genes[0], genes[1]))
	return &workflow.Work{Step: e, Needs: embeddings.WithCoresForTime(total)}, nil
}

func (e etna) Run(job *workflow.Job) (err error) {
	var graphs [2]*network.Graph
	for side, input := range e.inputs() {
		if graphs[side], err = embeddings.Graph(job, input); err != nil {
			return err
		}
	}
	genes := [2][]string{graphs[0].Genes, graphs[1].Genes}
	match, err := e.match(job, genes)
	if err != nil {
		return err
	}
	names, err := nameGenes(job, genes, match.Listed, e.Prefix)
	if err != nil {
		return err
	}
	cpu := linalg.NewCPU(job.Parallel)
	var models [2]*autoencoder.Model
	for side, g := range graphs {
		if models[side], err = e.model(job, cpu, g); err != nil {
			return err
		}
	}
	alignment := autoencoder.Align(models, match.Pairs)
	if err := (training{
		cpu: cpu, state: alignment.State(), epochs: e.Rounds,
		names: []string{embeddings.Species[0], embeddings.Species[1], "orthologs"}, passes: []nn.Pass{models[0].Pass(), models[1].Pass(), alignment.Pass()},
		review: func(losses [][]float64) { noteRelapse(job, losses[2]) },
	}).run(job); err != nil {
		return err
	}
	return errors.Join(
		e.writeCodes(job, cpu, slices.Concat(names[:]...), models[:]...),
		job.Write(embeddings.OriginsFile, func(w io.Writer) error { return names.writeGenes(w, genes) }),
		job.Write(pairsFile, func(w io.Writer) error { return names.writePairs(w, match.Pairs) }),
	)
}

// noteRelapse looks in the orthologs' losses for the sign that the penalty has worn the decoders away.
func noteRelapse(job *workflow.Job, losses []float64) {
	if least, last := slices.Min(losses), losses[len(losses)-1]; last > 1.2*least {
		job.Note("the orthologs' loss rose from %.3g in round %d to %.3g, so the species may have come apart again; lower rounds or rate", least, slices.Index(losses, least)+1, last)
	}
}

func (e etna) match(job *workflow.Job, genes [2][]string) (ortholog.Match, error) {
	known, err := ids.Load(job, e.IDs)
	if err != nil {
		return ortholog.Match{}, err
	}
	match, err := workflow.Parse(job, e.Orthologs, func(name string, r io.Reader) (ortholog.Match, error) { return ortholog.Read(name, r, genes, known) })
	if err == nil {
		job.Note("%d pairs of orthologs are in the networks, by %s", len(match.Pairs), match.How)
	}
	return match, err
}
