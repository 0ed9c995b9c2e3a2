// Package predict has the stages that predict gene function: one with cross-validation, and one for new predictions.
package predict

import (
	"errors"
	"fmt"
	"slices"

	"github.com/pollux/pollux/stages/ids"
	"github.com/pollux/pollux/stages/internal/geneid"
	"github.com/pollux/pollux/stages/internal/mlp"
	"github.com/pollux/pollux/workflow"
)

// Type is the stage type predict.
var Type = &workflow.Type{
	Name: "predict", Version: 3, Makes: "predictions", Spec: spec{}, GPU: true,
	Help: "Predicts each gene's labels from its vector or its networks, with a model that never saw that gene's labels, and scores the predictions.",
	Results: []workflow.Result{
		{Name: workflow.MetricsFile, Help: "max_f1, micro_auprc and macro_auprc as means over the folds, each with its standard error as NAME_se; and the same after bp_, mf_ and cc_ where the labels say which they are"},
		{Name: "folds.tsv", Help: "each fold's genes and scores, and the MLP's epochs"},
		{Name: "predictions.tsv", Help: "for each gene, the likeliest labels that it does not have"},
		{Name: CalibrationFile, Help: "all held-out predictions by their probability to the nearest tenth: the mean probability, their number, and how many are true"},
		lostResult,
	},
	Steps: map[string]workflow.Step{"fold": fold{}, "summary": summary{}},
}

// CalibrationFile has the columns probability, predictions, true and share_true.
const CalibrationFile = "calibration.tsv"

var lostResult = workflow.Result{Name: geneid.LostFile, Help: "the labelled genes that are in no input"}

// Inputs are the same for the stages and for each of their steps.
type Inputs struct {
	Embedding workflow.File  `in:"embedding" file:"embedding.tsv" optional:"true" help:"a table or word2vec text with a gene and its vector on each row; or with genelist, a bare matrix as text or .npy"`
	GeneList  workflow.File  `in:"genelist" file:"genes.txt" optional:"true" help:"the genes of a bare matrix's rows"`
	Networks  workflow.Input `in:"networks" kinds:"networks" optional:"true" help:"networks for the kernel model, in place of the embedding or beside it"`
	Labels    workflow.File  `in:"labels" file:"sets.gmt" help:"a GMT file: each set is a label"`
	Genes     workflow.File  `in:"genes" file:"genes.txt" optional:"true" help:"the genes to use, so that different embeddings get the same folds; one with no vector gets the mean vector"`
	IDs       workflow.Input `in:"ids" kinds:"files" list:"true" optional:"true" help:"tables of gene ids, where the labels use others than the embedding or the networks"`
}

// scored are the inputs of cross-validation.
type scored struct {
	Inputs
	Terms workflow.File `in:"terms" file:"terms.tsv" beside:"labels" optional:"true" help:"a table with the columns set and namespace, for scores on BP, MF and CC apart; by default the one that annotations writes"`
}

type spec struct {
	scored
	Model        string  `with:"model" default:"mlp" oneof:"mlp,kernel" help:"the paper's perceptron; or kernel ridge regression, which is more accurate, calibrated, and ignores the MLP's settings"`
	Folds        int     `with:"folds" default:"5" min:"2" max:"100" help:"the number of folds"`
	Hidden       []int   `with:"hidden" default:"200,100" min:"1" max:"100000" help:"the sizes of the MLP's hidden layers"`
	LearningRate float64 `with:"learning_rate" default:"0.001" min:"1e-8" max:"1" help:"the step size of the MLP's Adam"`
	BatchSize    int     `with:"batch_size" default:"64" min:"1" max:"65536" help:"the genes in a step of the MLP"`
	Patience     int     `with:"patience" default:"50" min:"1" help:"stop the MLP after so many epochs without a better validation loss"`
	Epochs       int     `with:"epochs" default:"2000" min:"1" help:"stop the MLP after so many epochs in any case"`
	Top          int     `with:"top" default:"5" min:"0" max:"1000" help:"the number of new predictions for each gene"`
	Known        bool    `with:"known" default:"false" help:"rank the labels that a gene has among its predictions too"`
	Seed         int     `with:"seed" default:"1" min:"0" help:"the random seed of the folds and of the training"`
}

func (s spec) Split(job *workflow.Job) (*workflow.Work, error) {
	var settings *mlp.Settings
	if s.Model == "mlp" {
		if s.Networks != nil || !workflow.Given(s.Embedding) {
			return nil, errors.New("the MLP needs the input embedding, and takes no networks; for networks, set model to kernel")
		}
		settings = &mlp.Settings{Hidden: s.Hidden, Batch: s.BatchSize, Patience: s.Patience, Epochs: s.Epochs, Rate: s.LearningRate}
	}
	d, reading, err := s.size(job)
	if err != nil {
		return nil, err
	}
	for f := range s.Folds {
		train, valid, test := d.split(s.Seed, s.Folds, f)
		// With the kernel, a few labelled genes are an ordinary case, and a fold without any goes unscored.
		if len(train) == 0 || len(valid) == 0 || len(test) == 0 ||
			settings != nil && !slices.ContainsFunc(test, func(gene int) bool { return len(d.labelsOf[gene]) > 0 }) {
			return nil, fmt.Errorf("%d genes, %d of them with a label, are too few for %d folds: each needs a labelled gene to test, and others to train and validate on",
				len(d.Genes), d.match.Found(), s.Folds)
		}
	}
	tested := len(d.Genes) / s.Folds
	needs := d.kernelNeeds(job, len(d.Genes)-tested)
	if settings != nil {
		needs = d.mlpNeeds(job, *settings, tested)
	}
	needs.Memory += reading + 4*int64(d.labels())*int64(tested+s.BatchSize+64)
	work := &workflow.Work{Step: summary{s.Inputs}, Needs: workflow.Needs{Memory: reading, Seconds: float64(reading) / 1e9}}
	for f := range s.Folds {
		work.Parts = append(work.Parts, &workflow.Work{Step: fold{s.scored, f, s.Folds, s.Seed, s.Top, s.Known, settings}, Needs: needs})
	}
	return work, nil
}

// size narrows the input ids down to its tables, and loads the dataset. It also returns the memory which that takes.
func (in *Inputs) size(job *workflow.Job) (*dataset, int64, error) {
	tables := ids.Tables(in.IDs)
	in.IDs = ids.Input(tables)
	d, err := in.load(job)
	if err != nil {
		return nil, 0, err
	}
	return d, ids.Bytes(tables) + 16*in.Labels.Size + 16*int64(len(d.Vectors.Data)), nil
}
