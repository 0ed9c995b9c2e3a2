package predict

import (
	"math"
	"slices"

	"github.com/pollux/pollux/stages/internal/accuracy"
	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/mlp"
	"github.com/pollux/pollux/stages/internal/random"
	"github.com/pollux/pollux/workflow"
)

// A fold trains one model and tests it.
type fold struct {
	Inputs
	Fold  int          `with:"fold"`
	Folds int          `with:"folds"`
	Seed  int          `with:"seed"`
	Top   int          `with:"top"`
	MLP   mlp.Settings `with:"mlp"`
}

const foldFile = "fold.json"

type foldResult struct {
	// Scores are for all labels, under "", and for each aspect with a positive test gene.
	Scores    map[string]accuracy.Scores `json:"scores"`
	Epochs    int                        `json:"epochs"`
	BestEpoch int                        `json:"best_epoch"`
	// Genes are the test genes, and Best has each one's new predictions, the likeliest first.
	Genes []int          `json:"genes"`
	Best  [][]prediction `json:"best"`
}

type prediction struct {
	Label int     `json:"label"`
	Logit float32 `json:"logit"`
}

func (p prediction) probability() float32 { return float32(1 / (1 + math.Exp(-float64(p.Logit)))) }

func (f fold) Run(job *workflow.Job) error {
	d, err := f.load(job)
	if err != nil {
		return err
	}
	train, valid, test := d.split(f.Seed, f.Folds, f.Fold)
	model, err := mlp.Train(random.Stream(f.Seed, "training", f.Fold), d.Data, train, valid, f.MLP, func(m *mlp.Model) error {
		// When it will stop is unknown; training usually takes some five times the patience.
		job.Progress(float64(m.Epochs) / float64(1+min(f.MLP.Epochs, max(5*f.MLP.Patience, m.BestEpoch+f.MLP.Patience))))
		return job.Context.Err()
	})
	if err != nil {
		return err
	}
	logits, positives := model.Logits(test), make([][]int32, d.Labels)
	for column, gene := range test {
		for _, label := range d.LabelsOf[gene] {
			positives[label] = append(positives[label], int32(column))
		}
	}
	return workflow.WriteJSON(job, foldFile, foldResult{
		Scores: d.evaluate(logits, positives), Epochs: model.Epochs, BestEpoch: model.BestEpoch,
		Genes: test, Best: bestNew(logits, positives, f.Top),
	})
}

var aspects = []string{"", "bp", "mf", "cc"}

func (d *dataset) evaluate(logits linalg.Matrix, positives [][]int32) map[string]accuracy.Scores {
	scores := map[string]accuracy.Scores{}
	for _, aspect := range aspects {
		var rows [][]float32
		var truth [][]int32
		for label, own := range d.aspects {
			if aspect == "" || aspect == own {
				rows, truth = append(rows, logits.Row(label)), append(truth, positives[label])
			}
		}
		if slices.ContainsFunc(truth, func(genes []int32) bool { return genes != nil }) {
			scores[aspect] = accuracy.Evaluate(rows, truth)
		}
	}
	return scores
}

// bestNew returns each column's top labels among those that it does not have. positives ascend.
func bestNew(logits linalg.Matrix, positives [][]int32, top int) [][]prediction {
	best := make([][]prediction, logits.Cols)
	for label, known := range positives {
		for column, logit := range logits.Row(label) {
			if len(known) > 0 && int(known[0]) == column {
				known = known[1:]
				continue
			}
			list, at := best[column], len(best[column])
			for at > 0 && list[at-1].Logit < logit {
				at--
			}
			if at < top {
				best[column] = slices.Insert(list[:min(len(list), top-1)], at, prediction{label, logit})
			}
		}
	}
	return best
}
