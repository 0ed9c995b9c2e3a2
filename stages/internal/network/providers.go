package network

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/pollux/pollux/stages/internal/table"
)

func isSTRING(r *table.Reader) bool {
	return r.SkipTo(func(row table.Row) bool {
		return row.Find("protein1") == 0 && row.Find("protein2") == 1 && row.Find("combined_score") > 0
	})
}

// readSTRING makes a network of each channel, or one of the combined score if that is all
// there is or no split is wanted. Homology is a correction to the others, not evidence.
func (p *parser) readSTRING() error {
	p.Next()
	header := slices.Clone(p.Fields[:p.Width()])
	piles := make([]*Pile, len(header))
	for i, channel := range header {
		if channel = strings.ToLower(channel); i >= 2 && channel != "combined_score" && channel != "homology" && p.SplitBy != "none" {
			piles[i] = p.pile(channel, strings.TrimSuffix(channel, "_transferred"))
		}
	}
	if len(p.piles) == 0 {
		piles[p.Find("combined_score")] = p.pile("", "combined")
	}
	// BioGRID's ways are let through, as one stage may read both.
	if p.Layout = "STRING"; !slices.Contains([]string{"", "none", "channel", "system", "publication", "type"}, p.SplitBy) {
		return p.Errorf("STRING can be split by channel or none, not by %q", p.SplitBy)
	}
	for p.Next() {
		if err := p.CheckWidth(len(header)); err != nil {
			return err
		}
		edge, ok, err := p.pair(withoutTaxon(p.Fields[0]), withoutTaxon(p.Fields[1]))
		for i := 2; ok && i < len(piles); i++ {
			if piles[i] == nil || p.Fields[i] == "0" {
				continue
			}
			score, err := p.Number(p.Fields[i])
			if err != nil || score < 0 || score > 1000 {
				return p.Errorf("%q is not a score from 0 to 1000", p.Fields[i])
			}
			if score < float64(p.MinScore) || score/1000 < p.MinWeight {
				p.WeakEdges++
			} else if edge.Weight = float32(score / 1000); edge.Weight > 0 {
				piles[i].Add(edge)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func withoutTaxon(id string) string {
	for i := range len(id) {
		if id[i] == '.' && i >= 3 {
			return id[i+1:]
		} else if id[i] < '0' || id[i] > '9' {
			break
		}
	}
	return id
}

// A Listed network is a row of GeneMANIA's networks.txt.
type Listed struct{ File, Group string }

// ReadGeneMANIAIndex reads networks.txt. It returns nothing if the file is something else.
func ReadGeneMANIAIndex(name string, file io.Reader) ([]Listed, error) {
	return table.Read(name, file, func(r *table.Reader) (all []Listed, err error) {
		if !r.Next() || r.Find("File_Name") != 0 || r.Find("Network_Group_Name") != 1 {
			return nil, nil
		}
		for r.Next() {
			if len(r.Fields) < 2 || strings.Contains(r.Fields[0], "/") || strings.HasPrefix(r.Fields[0], ".") {
				return nil, r.Errorf("expected a file's name and its group")
			}
			all = append(all, Listed{r.Fields[0], r.Fields[1]})
		}
		return all, nil
	})
}

// An Index names the lines of a list, which Mashup's files refer to by number.
type Index struct {
	Names []string
	// Base is the first line's number, or -1 if it has yet to be found.
	Base int
}

// Resolve checks the numbers that a file uses, and finds the base from them if it can.
// Mashup counts from 1 and Gemini's copies from 0, under the same file names.
func (x *Index) Resolve(numbers []string) error {
	low, high := len(x.Names), -1
	for _, text := range numbers {
		number, err := strconv.Atoi(text)
		if err != nil {
			return fmt.Errorf("%q is not a line's number in the list beside it", text)
		}
		low, high = min(low, number), max(high, number)
	}
	switch {
	case x.Base >= 0 || len(numbers) == 0:
	case low == 0:
		x.Base = 0
	case high == len(x.Names):
		x.Base = 1
	default:
		return fmt.Errorf("its numbers, %d to %d of %d, could count from 0 or from 1; set index_base to 1 for Mashup's own files, or to 0 for Gemini's", low, high, len(x.Names))
	}
	if len(numbers) > 0 && (low < x.Base || high >= len(x.Names)+x.Base) {
		return fmt.Errorf("its numbers run from %d to %d, but the list beside it has %d lines counted from %d", low, high, len(x.Names), x.Base)
	}
	return nil
}

// Name returns the name for a number that Resolve has seen.
func (x *Index) Name(number string) string {
	at, _ := strconv.Atoi(number)
	return x.Names[at-x.Base]
}
