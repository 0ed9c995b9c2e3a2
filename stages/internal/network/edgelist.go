package network

import (
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/pollux/pollux/stages/internal/table"
)

var evidenceHeading = regexp.MustCompile(`(?i)evidence|type|source|kind|system|relation|method`)

// readTable reads two genes and perhaps a weight from each row. A row goes
// into a network for each of the values, between ; or |, of the column to split by.
func (p *parser) readTable() (err error) {
	rows := 0
	defer func() {
		if err != nil && rows < 3 { // a file of notes fails at once
			err = fmt.Errorf("%w; if this is not a network, move it or use exclude", err)
		}
	}()
	l, err := findLayout(p.Reader, p.Options)
	if err != nil {
		return err
	}
	p.Layout = l.String()
	short, namesEvidence := []int{}, evidenceHeading.MatchString(l.header.Field(l.split))
	for p.Next() {
		if len(p.Fields) <= max(l.from, l.to, l.split) {
			return p.Errorf("the row is cut short: expected %s, found %q", l, p.Fields)
		}
		if l.width > 0 && p.Width() > l.width {
			return p.Errorf("the row has %d fields, but the table has %d columns", p.Width(), l.width)
		}
		edge, ok, err := p.pair(l.id(p.Fields[l.from]), l.id(p.Fields[l.to]))
		if ok {
			edge.Weight, err = p.weight(p.Field(l.weight))
			rows++
			if len(p.Fields) <= l.weight && len(short) < 2 {
				short = append(short, p.Line)
			}
		}
		if err != nil {
			return err
		}
		if edge.Weight == 0 {
			continue
		}
		if l.split < 0 {
			p.pile("", "").Add(edge)
			continue
		}
		for name := range strings.SplitSeq(strings.ReplaceAll(p.Fields[l.split], "|", ";"), ";") {
			evidence := ""
			name = strings.TrimSpace(name)
			if table.IsMissing(name) {
				name = "unknown"
			} else if namesEvidence {
				evidence = name
			}
			p.pile(name, evidence).Add(edge)
		}
	}
	// A file may mix rows with and without weights, but one short row among many, or at an abrupt end, is damage.
	if p.MissingWeights == rows {
		p.MissingWeights = 0
	} else if len(short) == 1 && (rows > 20 || short[0] == p.Line && p.Unterminated) {
		return p.ErrorAt(short[0], "the row is cut short: it alone has no weight")
	}
	return nil
}

// readSIF reads rows of a gene, a relation and any number of partners.
func (p *parser) readSIF() error {
	p.Layout = "SIF"
	for p.Next() {
		fields := p.Fields[:p.Width()]
		if len(fields) == 2 {
			return p.Errorf("the row is cut short: expected a gene, a relation and its partners, found %q", fields)
		}
		for _, partner := range fields[min(2, len(fields)):] {
			edge, ok, err := p.pair(fields[0], partner)
			if err != nil {
				return err
			}
			edge.Weight = 1
			if ok && strings.EqualFold(p.SplitBy, "relation") {
				p.pile(fields[1], fields[1]).Add(edge)
			} else if ok {
				p.pile("", fields[1]).Add(edge)
			}
		}
	}
	return nil
}

// WriteEdgeList writes the network as rows of two genes and a weight.
func (n *Network) WriteEdgeList(out io.Writer) error {
	w := table.NewWriter(out)
	for _, e := range n.Edges {
		w.Text(n.Genes[e.From], n.Genes[e.To]).Float32(e.Weight).EndRow()
	}
	return w.Flush()
}
