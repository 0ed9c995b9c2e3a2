package predict

import (
	"errors"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/pollux/pollux/stages/internal/geneid"
	"github.com/pollux/pollux/stages/internal/table"
	"github.com/pollux/pollux/stages/internal/tidy"
	"github.com/pollux/pollux/workflow"
)

// A summary joins the folds, which are its parts.
type summary struct {
	Inputs
	Epochs int `with:"epochs"`
}

// metrics returns a fold's scores by name.
func (f foldResult) metrics() map[string]float64 {
	metrics := map[string]float64{}
	for aspect, s := range f.Scores {
		prefix := strings.TrimPrefix(aspect+"_", "_")
		metrics[prefix+"max_f1"], metrics[prefix+"micro_auprc"], metrics[prefix+"macro_auprc"] = s.MaxF1, s.MicroAUPRC, s.MacroAUPRC
	}
	return metrics
}

func (s summary) Run(job *workflow.Job) error {
	d, err := s.load(job)
	if err != nil {
		return err
	}
	folds, cutShort := make([]foldResult, len(job.Parts)), 0
	for i, part := range job.Parts {
		if folds[i], err = workflow.ReadJSON[foldResult](job, part.File(foldFile)); err != nil {
			return err
		}
		if folds[i].Epochs == s.Epochs {
			cutShort++
		}
	}
	job.Note("of the labels, %s; %d labels were used on %d genes, and %d had none of them", d.match.Summary(), d.Labels, len(d.genes), d.match.Unmatched)
	if d.vectorless != nil {
		job.Note("%d of the genes have no vector, and got the mean vector: %s", len(d.vectorless), table.Few(d.vectorless))
	}
	if cutShort > 0 {
		job.Note("%d folds stopped at the limit of %d epochs", cutShort, s.Epochs)
	}
	metrics, values := map[string]float64{}, map[string][]float64{}
	for _, f := range folds {
		for name, value := range f.metrics() {
			values[name] = append(values[name], value)
		}
	}
	for name, byFold := range values {
		mean, se := tidy.MeanSE(byFold)
		if metrics[name] = mean; len(byFold) > 1 {
			metrics[name+"_se"] = se
		}
	}
	return errors.Join(
		workflow.WriteJSON(job, workflow.MetricsFile, metrics),
		job.Write("folds.tsv", func(w io.Writer) error { return writeFolds(w, folds, slices.Sorted(maps.Keys(values))) }),
		job.Write("predictions.tsv", func(w io.Writer) error { return d.writePredictions(w, folds) }),
		job.Write(geneid.LostFile, func(w io.Writer) error { return geneid.WriteLost(w, d.match.Mapper) }),
	)
}

func writeFolds(out io.Writer, folds []foldResult, names []string) error {
	w := table.NewWriter(out, append([]string{"fold", "genes", "epochs", "best_epoch"}, names...)...)
	for i, f := range folds {
		w.Int(i + 1).Int(len(f.Genes)).Int(f.Epochs).Int(f.BestEpoch)
		metrics := f.metrics()
		for _, name := range names {
			value, ok := metrics[name]
			if !ok {
				value = math.NaN()
			}
			w.Float(value)
		}
		w.EndRow()
	}
	return w.Flush()
}

func (d *dataset) writePredictions(out io.Writer, folds []foldResult) error {
	best, foldOf := make([][]prediction, len(d.genes)), make([]int, len(d.genes))
	for i, f := range folds {
		for column, gene := range f.Genes {
			best[gene], foldOf[gene] = f.Best[column], i+1
		}
	}
	w := table.NewWriter(out, "gene", "rank", "label", "description", "probability", "fold")
	for gene, predictions := range best {
		for rank, p := range predictions {
			set := d.match.Sets[p.Label]
			w.Text(d.genes[gene]).Int(rank+1).Text(set.Name, set.Description).Float32(p.probability()).Int(foldOf[gene]).EndRow()
		}
	}
	return w.Flush()
}
