package predict

import (
	"errors"
	"io"

	"gonum.org/v1/gonum/stat"

	"github.com/pollux/pollux/stages/internal/accuracy"
	"github.com/pollux/pollux/stages/internal/table"
	"github.com/pollux/pollux/workflow"
)

// A summary joins the folds, which are its parts.
type summary struct {
	Embedding workflow.File `in:"embedding"`
	Labels    workflow.File `in:"labels"`
	Genes     workflow.File `in:"genes"`
	Epochs    int           `with:"epochs"`
}

var measures = []struct {
	name string
	of   func(accuracy.Scores) float64
}{
	{"max_f1", func(s accuracy.Scores) float64 { return s.MaxF1 }},
	{"micro_auprc", func(s accuracy.Scores) float64 { return s.MicroAUPRC }},
	{"macro_auprc", func(s accuracy.Scores) float64 { return s.MacroAUPRC }},
}

func (s summary) Run(job *workflow.Job) error {
	d, err := load(job, s.Embedding, s.Labels, s.Genes)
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
	job.Note("%d of the labels' %d genes matched, among %d genes in all; %d labels were used, and %d had none of those genes",
		d.match.Found, d.match.Found+len(d.match.Lost), len(d.genes), d.Labels, d.unusedSets)
	if d.vectorless != nil {
		job.Note("%d of the genes have no vector, and got the mean vector: %s", len(d.vectorless), table.Few(d.vectorless))
	}
	if cutShort > 0 {
		job.Note("%d folds stopped at the limit of %d epochs", cutShort, s.Epochs)
	}
	metrics := map[string]float64{}
	for _, measure := range measures {
		var values []float64
		for _, f := range folds {
			values = append(values, measure.of(f.Scores))
		}
		mean, deviation := stat.MeanStdDev(values, nil)
		metrics[measure.name], metrics[measure.name+"_se"] = mean, stat.StdErr(deviation, float64(len(values)))
	}
	return errors.Join(
		workflow.WriteJSON(job, workflow.MetricsFile, metrics),
		job.Write("folds.tsv", func(w io.Writer) error { return writeFolds(w, folds) }),
		job.Write("predictions.tsv", func(w io.Writer) error { return d.writePredictions(w, folds) }),
		job.Write("unmatched.txt", func(w io.Writer) error { return table.WriteList(w, d.match.Lost) }),
	)
}

func writeFolds(out io.Writer, folds []foldResult) error {
	w := table.NewWriter(out).Text("fold", "genes", "epochs", "best_epoch")
	for _, measure := range measures {
		w.Text(measure.name)
	}
	w.EndRow()
	for i, f := range folds {
		w.Int(i + 1).Int(len(f.Genes)).Int(f.Epochs).Int(f.BestEpoch)
		for _, measure := range measures {
			w.Float(measure.of(f.Scores))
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
