// Package predict has the stage that predicts gene function from an embedding, with cross-validation.
package predict

import (
	"fmt"
	"slices"

	"github.com/pollux/pollux/stages/ids"
	"github.com/pollux/pollux/stages/internal/geneid"
	"github.com/pollux/pollux/stages/internal/mlp"
	"github.com/pollux/pollux/workflow"
)

// Type is the stage type predict.
var Type = &workflow.Type{
	Name: "predict", Version: 1, Makes: "predictions", Spec: spec{},
	Help: "Predicts each gene's labels from its vector, with a model that never saw that gene, and scores the predictions.",
	Results: []workflow.Result{
		{Name: workflow.MetricsFile, Help: "max_f1, micro_auprc and macro_auprc as means over the folds, each with its standard error as NAME_se; and the same after bp_, mf_ and cc_ where the labels say which they are"},
		{Name: "folds.tsv", Help: "each fold's genes, epochs and scores"},
		{Name: "predictions.tsv", Help: "for each gene, the likeliest labels that it does not have"},
		{Name: geneid.LostFile, Help: "the labelled genes that have no vector"},
	},
	Steps: map[string]workflow.Step{"fold": fold{}, "summary": summary{}},
}

// Inputs are the same for the stage and for each of its steps.
type Inputs struct {
	Embedding workflow.File  `in:"embedding" file:"embedding.tsv" help:"a table or word2vec text with a gene and its vector on each row; or with genelist, a bare matrix as text or .npy"`
	GeneList  workflow.File  `in:"genelist" file:"genes.txt" optional:"true" help:"the genes of a bare matrix's rows"`
	Labels    workflow.File  `in:"labels" file:"sets.gmt" help:"a GMT file: each set is a label"`
	Terms     workflow.File  `in:"terms" file:"terms.tsv" beside:"labels" optional:"true" help:"a table with the columns set and namespace, for scores on BP, MF and CC apart; by default the one that annotations writes"`
	Genes     workflow.File  `in:"genes" file:"genes.txt" optional:"true" help:"the genes to use, so that different embeddings get the same folds; one with no vector gets the mean vector"`
	IDs       workflow.Input `in:"ids" kinds:"files" list:"true" optional:"true" help:"tables of gene ids, where the labels use others than the embedding"`
}

type spec struct {
	Inputs
	Model        string  `with:"model" default:"mlp" oneof:"mlp" help:"the predictor"`
	Folds        int     `with:"folds" default:"5" min:"2" max:"100" help:"the number of folds"`
	Hidden       []int   `with:"hidden" default:"200,100" min:"1" max:"100000" help:"the sizes of the hidden layers"`
	LearningRate float64 `with:"learning_rate" default:"0.001" min:"1e-8" max:"1" help:"Adam's step size"`
	BatchSize    int     `with:"batch_size" default:"64" min:"1" max:"65536" help:"the genes in a step"`
	Patience     int     `with:"patience" default:"50" min:"1" help:"stop after so many epochs without a better validation loss"`
	Epochs       int     `with:"epochs" default:"2000" min:"1" help:"stop after so many epochs in any case"`
	Top          int     `with:"top" default:"5" min:"0" max:"1000" help:"the number of new predictions for each gene"`
	Seed         int     `with:"seed" default:"1" min:"0" help:"the random seed of the folds and of the training"`
}

func (s spec) Split(job *workflow.Job) (*workflow.Work, error) {
	tables := ids.Tables(s.IDs)
	s.IDs = ids.Input(tables)
	d, err := s.load(job)
	if err != nil {
		return nil, err
	}
	for f := range s.Folds {
		train, valid, test := d.split(s.Seed, s.Folds, f)
		if len(train) == 0 || len(valid) == 0 || !slices.ContainsFunc(test, func(gene int) bool { return len(d.LabelsOf[gene]) > 0 }) {
			return nil, fmt.Errorf("%d genes, %d of them with a label, are too few for %d folds: each needs a labelled gene to test, and others to train and validate on",
				len(d.genes), d.match.Found(), s.Folds)
		}
	}
	settings := mlp.Settings{Hidden: s.Hidden, Batch: s.BatchSize, Patience: s.Patience, Epochs: s.Epochs, Rate: s.LearningRate}
	reading := ids.Bytes(tables) + 4*s.Embedding.Size + 16*s.Labels.Size + 16*int64(len(d.Features.Data))
	scores := 4 * int64(d.Labels) * int64(len(d.genes)/s.Folds+s.BatchSize+64)
	work := &workflow.Work{Step: summary{s.Inputs, s.Epochs}, Needs: workflow.Needs{Memory: reading}}
	for f := range s.Folds {
		work.Parts = append(work.Parts, &workflow.Work{
			Step:  fold{s.Inputs, f, s.Folds, s.Seed, s.Top, settings},
			Needs: workflow.Needs{Memory: reading + scores + settings.Bytes(d.Features.Cols, d.Labels), Seconds: float64(len(d.genes)) * float64(d.Labels+500) / 1.5e6},
		})
	}
	return work, nil
}
