package network

import (
	"slices"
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
		channel = strings.ToLower(channel)
		if i >= 2 && channel != "combined_score" && channel != "homology" && p.SplitBy != "none" {
			piles[i] = p.pile(channel, strings.TrimSuffix(channel, "_transferred"))
		}
	}
	if len(p.piles) == 0 {
		piles[p.Find("combined_score")] = p.pile("", "combined")
	}
	p.Layout = "STRING"
	// BioGRID's ways are let through, as one stage may read both.
	if !slices.Contains([]string{"", "none", "channel", "system", "publication", "type"}, p.SplitBy) {
		return p.Errorf("STRING can be split by channel or none, not by %q", p.SplitBy)
	}
	for p.nextLink() {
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
			edge.Weight = float32(score / 1000)
			if score < float64(p.MinScore) || score/1000 < p.MinWeight {
				p.WeakEdges++
			} else if edge.Weight > 0 {
				piles[i].Add(edge)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// nextLink is Next. Links are sorted by their first protein, so only the second is slow to look up, unless it is prefetched.
func (p *parser) nextLink() bool {
	if len(p.Ahead) == 0 {
		p.ReadAhead()
		hashes := make([]uint64, 0, table.AheadRows)
		for i := range p.Ahead {
			hashes = append(hashes, hash(withoutTaxon(p.Ahead[i].Field(1))))
		}
		p.builder.prefetch(hashes)
	}
	return p.Next()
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
