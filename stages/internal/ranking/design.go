package ranking

import (
	"fmt"
	"io"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"github.com/pollux/pollux/stages/internal/table"
)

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
		d.Paired = blocks != nil
		if d.Paired && !d.pair(blocks) {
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
			labels[i] = names[1]
			if label == first {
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
		class, block = find(names, classHeading), find(names, blockHeading)
		if block >= 0 {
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
		classes[at] = r.Fields[class]
		if block >= 0 {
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
