package benchmark

import (
	"io"
	"path"
	"strings"

	"github.com/pollux/pollux/stages/internal/table"
	"github.com/pollux/pollux/workflow"
)

// A truth has the right sets of each group of queries.
type truth struct {
	right      map[string]map[string]bool
	candidates map[string]bool
	groups     map[string]string // of each query; nil if each is its own
}

func (t truth) groupOf(query string) string {
	if t.groups == nil {
		return query
	}
	return t.groups[query]
}

func (t truth) add(group, set string) {
	if t.right[group] == nil {
		t.right[group] = map[string]bool{}
	}
	t.right[group][set], t.candidates[set] = true, true
}

func (in Inputs) readTruth(job *workflow.Job) (truth, error) {
	t := truth{right: map[string]map[string]bool{}, candidates: map[string]bool{}}
	for _, file := range in.Truth[0].Files {
		rows, err := readEnds(job, file)
		if err != nil {
			return t, err
		}
		group, _, _ := strings.Cut(path.Base(file.Name), ".")
		for _, row := range rows {
			if in.Truth[0].Lone {
				t.add(row.first, row.second)
			} else {
				t.add(group, row.first)
			}
		}
	}
	if !workflow.Given(in.Groups) {
		return t, nil
	}
	rows, err := readEnds(job, in.Groups)
	t.groups = map[string]string{}
	for _, row := range rows {
		t.groups[row.first] = row.last
	}
	return t, err
}

// ends are some fields of a row.
type ends struct{ first, second, last string }

// readEnds keeps a header, which matches nothing and does no harm.
func readEnds(job *workflow.Job, file workflow.File) ([]ends, error) {
	return workflow.Parse(job, file, func(name string, content io.Reader) ([]ends, error) {
		return table.Read(name, content, func(r *table.Reader) (rows []ends, _ error) {
			for r.Next() {
				rows = append(rows, ends{r.Field(0), r.Field(1), r.Field(r.Width() - 1)})
			}
			return rows, nil
		})
	})
}
