package ranking

import (
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/pollux/pollux/stages/internal/table"
)

// An Expression matrix has a row for each gene, in which NaN is a missing value.
type Expression struct {
	Samples, Genes []string
	Rows           [][]float64
	// Promised is the number of rows that a GCT file says it has.
	Promised int
}

// ReadExpression reads GCT 1.2 or 1.3, or a table with a header of samples.
func ReadExpression(name string, file io.Reader) (Expression, error) {
	return table.Read(name, file, func(r *table.Reader) (e Expression, _ error) {
		first, extraRows, samples := 1, 0, 0
		if strings.HasPrefix(r.Comment.Field(0), "1.") && len(r.Ahead) > 2 {
			r.Next()
			size := append(strings.Fields(strings.Join(r.Fields, " ")), "1", "0", "0", "0")
			e.Promised, samples, first, extraRows = atoi(size[0]), atoi(size[1]), 1+atoi(size[2]), atoi(size[3])
		}
		r.DropTitles()
		e.Samples = r.TakeHeader().Fields
		if e.Samples = e.Samples[min(first, len(e.Samples)):]; len(e.Samples) == 0 || samples > 0 && samples != len(e.Samples) {
			return e, r.Errorf("the header names %d samples, and should name %d", len(e.Samples), max(samples, 1))
		}
		for skipped := 0; r.Next(); skipped++ {
			if skipped < extraRows {
				continue
			}
			row := make([]float64, len(e.Samples))
			for i := range row {
				var err error
				if row[i], err = cell(r, first+i); err != nil {
					return e, err
				}
			}
			e.Genes, e.Rows = append(e.Genes, r.Fields[0]), append(e.Rows, row)
		}
		return e, nil
	})
}

func atoi(text string) int {
	n, _ := strconv.Atoi(text)
	return max(n, 0)
}

// A Design says which samples are cases and which controls. If it is paired, the two lists match.
type Design struct {
	Case, Control   string
	Cases, Controls []int
	Paired          bool
}

var (
	controlName  = regexp.MustCompile(`(?i)^(0|false|no|control|ctrl|normal|healthy|wt|wild.?type|untreated|vehicle|mock)$`)
	clsStart     = regexp.MustCompile(`^\s*\d+\s+\d+\s+1\s*$`)
	blockHeading = regexp.MustCompile(`(?i)^(block|pair|patient|subject|donor|individual)([ _.]?id)?$`)
	classHeading = regexp.MustCompile(`(?i)^(class|group|condition|label|phenotype|status|treatment)$`)
)

// ReadDesign reads a CLS file, or a table of each sample's name, its class and perhaps its block or pair. The
// cases are the named class; by default the one not called control, normal, 0 or the like, and else the first.
func ReadDesign(name string, file io.Reader, samples []string, caseName string) (Design, error) {
	return table.Read(name, file, func(r *table.Reader) (d Design, err error) {
		var classes, blocks []string
		if len(r.Ahead) > 0 && clsStart.MatchString(r.Ahead[0].Text) {
			classes, err = readCLS(r, len(samples))
		} else {
			classes, blocks, err = readClasses(r, samples)
		}
		if err != nil {
			return d, err
		}
		var names []string
		for _, class := range classes {
			if class != "" && !slices.Contains(names, class) {
				names = append(names, class)
			}
		}
		if len(names) != 2 || caseName != "" && !slices.Contains(names, caseName) {
			return d, fmt.Errorf("%s: expected two classes, any named in case among them, and found %q", name, names)
		}
		if caseName == names[1] || caseName == "" && controlName.MatchString(names[0]) {
			slices.Reverse(names)
		}
		d.Case, d.Control = names[0], names[1]
		for i, class := range classes {
			switch class {
			case d.Case:
				d.Cases = append(d.Cases, i)
			case d.Control:
				d.Controls = append(d.Controls, i)
			}
		}
		if min(len(d.Cases), len(d.Controls)) < 2 {
			return d, fmt.Errorf("%s: each class needs at least two samples", name)
		}
		if d.Paired = blocks != nil; d.Paired && !d.pair(blocks) {
			return d, fmt.Errorf("%s: each block must have one sample of either class; without that column, the samples are unpaired", name)
		}
		return d, nil
	})
}

func (d *Design) pair(blocks []string) bool {
	byBlock := func(a, b int) int { return strings.Compare(blocks[a], blocks[b]) }
	same := func(a, b int) bool { return byBlock(a, b) == 0 }
	slices.SortFunc(d.Cases, byBlock)
	slices.SortFunc(d.Controls, byBlock)
	return slices.EqualFunc(d.Cases, d.Controls, same) && len(slices.CompactFunc(slices.Clone(d.Cases), same)) == len(d.Cases)
}

// readCLS names the classes by the line after #, unless the labels are those names. The first name is the label 0, or else the first label.
func readCLS(r *table.Reader, samples int) (labels []string, err error) {
	r.Next()
	for r.Next() {
		labels = append(labels, strings.Fields(r.Text)...)
	}
	if len(labels) != samples {
		return nil, r.Errorf("there are %d labels for %d samples", len(labels), samples)
	}
	if names := strings.Fields(r.LastComment); len(names) == 2 && !slices.Contains(names, labels[0]) && len(slices.Compact(slices.Sorted(slices.Values(labels)))) == 2 {
		first := labels[0]
		if slices.Contains(labels, "0") {
			first = "0"
		}
		for i, label := range labels {
			if labels[i] = names[1]; label == first {
				labels[i] = names[0]
			}
		}
	}
	return labels, nil
}

// readClasses leaves out the samples that the table does not name.
func readClasses(r *table.Reader, samples []string) (classes, blocks []string, err error) {
	r.DropTitles()
	classes, class, block := make([]string, len(samples)), -1, -1
	var names table.Row
	if len(r.Ahead) > 0 && !slices.Contains(samples, r.Ahead[0].Fields[0]) {
		names = r.TakeHeader()
		if class, block = find(names, classHeading), find(names, blockHeading); block >= 0 {
			blocks = make([]string, len(samples))
		}
	}
	if class < 1 && len(r.Ahead) > 0 && (r.Ahead[0].Width() > 3 || r.Ahead[0].Width() == 3 && block != 2) {
		return nil, nil, r.ErrorAt(r.Ahead[0].Line, "with more than two columns, head one of them class, and any that pairs the samples block")
	}
	class = max(class, 1)
	for r.Next() {
		at := slices.Index(samples, r.Fields[0])
		if at < 0 || r.Field(class) == "" || classes[at] != "" {
			return nil, nil, r.Errorf("expected one of the matrix's samples (%s), each once, and its class", table.Few(samples))
		}
		if classes[at] = r.Fields[class]; block >= 0 {
			blocks[at] = r.Field(block)
		}
	}
	return classes, blocks, nil
}

// Shuffled returns the design with the labels permuted: within the pairs, if it has them.
func (d Design) Shuffled(rng *rand.Rand) Design {
	all, n := slices.Concat(d.Cases, d.Controls), len(d.Cases)
	if !d.Paired {
		rng.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	}
	for i := range n {
		if d.Paired && rng.IntN(2) == 0 {
			all[i], all[n+i] = all[n+i], all[i]
		}
	}
	d.Cases, d.Controls = all[:n], all[n:]
	return d
}

// Scores returns each gene's t statistic, Welch's or the paired one. It is NaN with a missing value or no variance.
func (e Expression) Scores(d Design) []Scored {
	scores, cases, controls := make([]Scored, len(e.Rows)), make([]float64, len(d.Cases)), make([]float64, len(d.Controls))
	for g, row := range e.Rows {
		for i, sample := range d.Controls {
			controls[i] = row[sample]
		}
		for i, sample := range d.Cases {
			if cases[i] = row[sample]; d.Paired {
				cases[i], controls[i] = cases[i]-controls[i], 0
			}
		}
		a, varianceA := stat.MeanVariance(cases, nil)
		b, varianceB := stat.MeanVariance(controls, nil)
		if scores[g] = (Scored{e.Genes[g], math.NaN()}); varianceA+varianceB > 0 {
			scores[g].Score = (a - b) / math.Sqrt(varianceA/float64(len(cases))+varianceB/float64(len(controls)))
		}
	}
	return scores
}
