package predict

import (
	"errors"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/pollux/pollux/stages/internal/accuracy"
	"github.com/pollux/pollux/stages/internal/table"
	"github.com/pollux/pollux/stages/internal/tidy"
	"github.com/pollux/pollux/workflow"
)

// A summary joins the folds, which are its parts.
type summary struct{ Inputs }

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
	var reliability accuracy.Reliability
	var ties accuracy.Ties
	folds, cutShort, unscored := make([]foldResult, len(job.Parts)), []int(nil), 0
	for i, part := range job.Parts {
		if folds[i], err = workflow.ReadJSON[foldResult](job, part.File(foldFile)); err != nil {
			return err
		}
		reliability.Add(folds[i].Reliability)
		if folds[i].CutShort {
			cutShort = append(cutShort, folds[i].Epochs)
		}
		ties.Labels, ties.Gain = ties.Labels+folds[i].Ties.Labels, ties.Gain+folds[i].Ties.Gain
		if len(folds[i].Scores) == 0 {
			unscored++
		}
	}
	if err := d.describe(job); err != nil {
		return err
	}
	if cutShort != nil {
		job.Note("%d folds stopped at the limit of %d epochs", len(cutShort), cutShort[0])
	}
	if unscored > 0 {
		job.Note("%d folds have no labelled gene, and so no scores", unscored)
	}
	if b, isFarOff := reliability.Worst(); isFarOff {
		job.Note("the probabilities are far off: of %d held-out predictions near %.2f, %d are true; see %s",
			b.Predictions, b.Expected/float64(b.Predictions), b.True, CalibrationFile)
	}
	// A smaller gain does not show in three decimals.
	if scored := float64(len(folds) - unscored); ties.Gain > 0.0005*scored {
		job.Note("in the mean fold, %.1f labels have true and false genes tied for the best score; as each curve starts at precision 1, that adds %.3f to macro_auprc",
			float64(ties.Labels)/scored, ties.Gain/scored)
	}
	metrics, values := map[string]float64{}, map[string][]float64{}
	for _, f := range folds {
		for name, value := range f.metrics() {
			values[name] = append(values[name], value)
		}
	}
	for name, byFold := range values {
		mean, se := tidy.MeanSE(byFold)
		metrics[name] = mean
		if len(byFold) > 1 {
			metrics[name+"_se"] = se
		}
	}
	return errors.Join(
		workflow.WriteJSON(job, workflow.MetricsFile, metrics),
		job.Write("folds.tsv", func(w io.Writer) error { return writeFolds(w, folds, slices.Sorted(maps.Keys(values))) }),
		job.Write("predictions.tsv", func(w io.Writer) error { return d.writePredictions(w, folds) }),
		job.Write(CalibrationFile, func(w io.Writer) error { return writeCalibration(w, reliability) }),
	)
}

func writeFolds(out io.Writer, folds []foldResult, names []string) error {
	header, hasEpochs := []string{"fold", "genes"}, folds[0].Epochs > 0
	if hasEpochs {
		header = append(header, "epochs", "best_epoch")
	}
	w := table.NewWriter(out, append(header, names...)...)
	for i, f := range folds {
		w.Int(i + 1).Int(len(f.Genes))
		if hasEpochs {
			w.Int(f.Epochs).Int(f.BestEpoch)
		}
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
	best, foldOf := make([][]prediction, len(d.Genes)), make([]int, len(d.Genes))
	for i, f := range folds {
		for column, gene := range f.Genes {
			best[gene], foldOf[gene] = f.Best[column], i+1
		}
	}
	w := table.NewWriter(out, "gene", "rank", "label", "description", "probability", "fold")
	for gene, predictions := range best {
		for rank, p := range predictions {
			set := d.match.Sets[p.Label]
			w.Text(d.Genes[gene]).Int(rank+1).Text(set.Name, set.Description).Float32(p.probability()).Int(foldOf[gene]).EndRow()
		}
	}
	return w.Flush()
}

func writeCalibration(out io.Writer, reliability accuracy.Reliability) error {
	w := table.NewWriter(out, "probability", "predictions", "true", "share_true")
	for _, b := range reliability {
		if n := float64(b.Predictions); n > 0 {
			w.Short(b.Expected / n).Int(b.Predictions).Int(b.True).Short(float64(b.True) / n).EndRow()
		}
	}
	return w.Flush()
}
