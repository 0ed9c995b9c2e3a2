package andes

import (
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/pollux/pollux/stages/internal/geneset"
	"github.com/pollux/pollux/stages/internal/ranking"
	"github.com/pollux/pollux/stages/internal/table"
	"github.com/pollux/pollux/workflow"
)

// readSide takes a DESeq2, limma or edgeR table's genes up to the given FDR, and refuses such a table if that is NaN.
func readSide(job *workflow.Job, name string, input workflow.Input, fdr float64) (*side, error) {
	s, lists, names := &side{input: name}, 0, map[string]bool{}
	for _, file := range input[0].Files {
		sets, err := workflow.Parse(job, file, func(origin string, content io.Reader) ([]geneset.Set, error) {
			return table.Read(origin, content, func(r *table.Reader) ([]geneset.Set, error) {
				genes, isList, err := readList(r, file.Name, fdr)
				if !isList {
					return geneset.FromRows(r)
				}
				lists++
				return []geneset.Set{{Name: nameOf(file), Genes: genes}}, err
			})
		})
		if err != nil {
			return nil, err
		}
		for _, set := range sets {
			if names[set.Name] {
				return nil, fmt.Errorf("%s: the input %s has another set called %q", job.Origin(file), name, set.Name)
			}
			names[set.Name], s.sets = true, append(s.sets, set)
		}
	}
	if lists > 0 && lists < len(input[0].Files) {
		return nil, fmt.Errorf("the input %s mixes gene lists with GMT files; give one or the other", name)
	}
	s.queries = lists > 0 || len(s.sets) == 1
	return s, nil
}

func isGMT(file string) bool { return strings.Contains(strings.ToLower(file), ".gmt") }

// readList reads nothing from a GMT file.
func readList(r *table.Reader, file string, fdr float64) (genes []string, isList bool, err error) {
	widest := 0
	for _, row := range r.Ahead {
		widest = max(widest, row.Width())
	}
	switch {
	case isGMT(file):
		return nil, false, nil
	case ranking.IsDifferential(r) && math.IsNaN(fdr):
		err = r.ErrorAt(r.Ahead[0].Line, "a table of differential expression goes in the input ranking; sets takes a GMT file or a gene list")
	case ranking.IsDifferential(r):
		genes, err = ranking.Significant(r, fdr)
	case len(r.Ahead) == 1 && !strings.Contains(r.Ahead[0].Text, "\t"): // all on one line
		genes = r.Ahead[0].Fields[:widest]
	case widest <= 1:
		genes, err = r.List()
	case widest == 2 || table.IsNumber(r.Ahead[len(r.Ahead)-1].Field(1)):
		err = r.ErrorAt(r.Ahead[0].Line, "expected a gene on each line, a GMT file, or a table with a column padj, adj.P.Val or FDR; a ranking goes to andes.ranked")
	default:
		return nil, false, nil
	}
	return genes, true, err
}
