package predict

import (
	"io"
	"slices"
	"strings"

	"github.com/pollux/pollux/stages/internal/accuracy"
	"github.com/pollux/pollux/stages/internal/kernel"
	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/mlp"
	"github.com/pollux/pollux/stages/internal/ontology"
	"github.com/pollux/pollux/stages/internal/random"
	"github.com/pollux/pollux/stages/internal/table"
	"github.com/pollux/pollux/workflow"
)

// A fold trains one model and tests it.
type fold struct {
	scored
	Fold  int  `with:"fold"`
	Folds int  `with:"folds"`
	Seed  int  `with:"seed"`
	Top   int  `with:"top"`
	Known bool `with:"known"`
	// Without an MLP, the model is the kernel.
	MLP *mlp.Settings `with:"mlp"`
}

const foldFile = "fold.json"

type foldResult struct {
	// Scores are for all labels, under "", and for each aspect. Those without a positive test gene are missing.
	Scores      map[string]accuracy.Scores `json:"scores"`
	Reliability accuracy.Reliability       `json:"reliability"`
	Ties        accuracy.Ties              `json:"ties"`
	// These three are the MLP's.
	Epochs    int  `json:"epochs"`
	BestEpoch int  `json:"best_epoch"`
	CutShort  bool `json:"cut_short"`
	// Genes are the test genes, and Best has each one's predictions, the likeliest first.
	Genes []int          `json:"genes"`
	Best  [][]prediction `json:"best"`
}

func (f fold) Run(job *workflow.Job) error {
	d, err := f.load(job)
	if err != nil {
		return err
	}
	aspects, err := d.findAspects(job, f.Terms)
	if err != nil {
		return err
	}
	var result foldResult
	logits, err := f.predict(job, d, &result)
	if err != nil {
		return err
	}
	rows, positives := make([][]float32, d.labels()), make([][]int32, d.labels())
	for label := range rows {
		rows[label] = logits.Row(label)
	}
	for column, gene := range result.Genes {
		for _, label := range d.labelsOf[gene] {
			positives[label] = append(positives[label], int32(column))
		}
	}
	result.Scores, result.Reliability = evaluate(rows, positives, aspects), accuracy.Tally(rows, positives)
	result.Ties = accuracy.FindTies(rows, positives)
	result.Best = likeliest(logits, f.Top, func(label, column int) bool { return f.Known || !d.has(result.Genes[column], label) })
	return workflow.WriteJSON(job, foldFile, result)
}

// predict returns a row for each label, and a column for each of the result's Genes.
func (f fold) predict(job *workflow.Job, d *dataset, result *foldResult) (linalg.Matrix, error) {
	train, valid, test := d.split(f.Seed, f.Folds, f.Fold)
	rng := random.Stream(f.Seed, "training", f.Fold)
	result.Genes = test
	if f.MLP != nil {
		m, err := d.runMLP(job, rng, train, valid, test, *f.MLP)
		result.Epochs, result.BestEpoch, result.CutShort = m.epochs, m.bestEpoch, m.epochs == f.MLP.Epochs
		return m.logits, err
	}
	model, err := d.fitKernel(job, rng, slices.Concat(train, valid))
	if err != nil {
		return linalg.Matrix{}, err
	}
	slices.Sort(test)
	logits := linalg.New(d.labels(), len(test))
	return logits, model.Others(job.Parallel, func(b *kernel.Block) {
		first, _ := slices.BinarySearch(test, b.Genes[0])
		logits.ColRange(first, first+len(b.Genes)).CopyFrom(b.Logits)
	})
}

// findAspects returns each label's: bp, mf, cc, or nothing. It goes by the table of terms, or else by MSigDB's names: GOBP_...
func (d *dataset) findAspects(job *workflow.Job, terms workflow.File) (aspects []string, err error) {
	namespaces := map[string]string{}
	if workflow.Given(terms) {
		err = job.Read(terms, func(name string, r io.Reader) error {
			return table.ReadColumns(name, r, []string{"set", "namespace"}, func(_ *table.Reader, fields []string) error {
				namespaces[fields[0]] = fields[1]
				return nil
			})
		})
	}
	for _, set := range d.match.Sets {
		if prefix, _, _ := strings.Cut(set.Name, "_"); len(prefix) == 4 && strings.HasPrefix(prefix, "GO") {
			namespaces[set.Name] = prefix[2:]
		}
		aspects = append(aspects, ontology.Aspect(namespaces[set.Name]))
	}
	return aspects, err
}

func evaluate(logits [][]float32, positives [][]int32, aspects []string) map[string]accuracy.Scores {
	scores := map[string]accuracy.Scores{}
	for _, aspect := range []string{"", "bp", "mf", "cc"} {
		var rows [][]float32
		var truth [][]int32
		for label, own := range aspects {
			if aspect == "" || aspect == own {
				rows, truth = append(rows, logits[label]), append(truth, positives[label])
			}
		}
		if slices.ContainsFunc(truth, func(genes []int32) bool { return genes != nil }) {
			scores[aspect] = accuracy.Evaluate(rows, truth)
		}
	}
	return scores
}
