package report

import (
	"cmp"
	"io"
	"slices"

	"github.com/pollux/pollux/stages/internal/figures"
	"github.com/pollux/pollux/stages/internal/table"
	"github.com/pollux/pollux/stages/predict"
	"github.com/pollux/pollux/workflow"
)

// drawCalibration pools the results that differ only in what is averaged over.
func (r *reporter) drawCalibration() error {
	var curves []figures.Reliability
	for _, first := range r.having(predict.CalibrationFile) {
		curves = append(curves, figures.Reliability{Name: r.group(first)})
	}
	for _, member := range r.Results {
		file := member.File(predict.CalibrationFile)
		if at := slices.IndexFunc(curves, func(c figures.Reliability) bool { return c.Name == r.group(member) }); at >= 0 && workflow.Given(file) {
			bins, err := workflow.Parse(r.Job, file, readBins)
			if err != nil {
				return err
			}
			curves[at].Bins = append(curves[at].Bins, bins...)
		}
	}
	if curves != nil {
		r.add("", figures.Calibration(curves))
	}
	return nil
}

func readBins(name string, file io.Reader) (bins []figures.Bin, err error) {
	err = table.ReadColumns(name, file, []string{"probability", "predictions", "true"}, func(r *table.Reader, fields []string) error {
		probability, errProbability := r.Number(fields[0])
		predictions, errPredictions := r.Number(fields[1])
		right, errRight := r.Number(fields[2])
		bins = append(bins, figures.Bin{Probability: probability, Predictions: predictions, True: right})
		return cmp.Or(errProbability, errPredictions, errRight)
	})
	return bins, err
}
