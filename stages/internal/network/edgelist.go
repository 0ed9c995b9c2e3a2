package network

import (
	"io"
	"math"
	"regexp"
	"slices"

	"github.com/pollux/pollux/stages/internal/table"
)

// Options say how to read an edge list.
type Options struct {
	Directed bool
	// Columns gives the two gene columns and perhaps the weight's, by name or counting from 1.
	Columns []string
	// Header is "yes", "no" or "auto".
	Header string
}

// A Tally counts the rows of an edge list that did not simply become an edge.
type Tally struct {
	Repeated        int `json:"repeated"`
	SelfLoops       int `json:"self_loops"`
	ZeroWeights     int `json:"zero_weights"`
	NegativeWeights int `json:"negative_weights"`
	MissingWeights  int `json:"missing_weights"`
	MissingIDs      int `json:"missing_ids"`
	// Layout tells which columns were read, and Dates on which lines a gene's name has become a date.
	Layout string `json:"layout"`
	Dates  []int  `json:"dates"`
}

// What spreadsheets make of genes such as SEPT1 and MARCH2.
var dateLike = regexp.MustCompile(`(?i)^(\d\d?-(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(-\d+)?|(mar|sep|oct|dec)-\d\d|\d{4}-\d\d-\d\d( 00:00:00)?)$`)

// ReadEdgeList reads a table with two genes and perhaps a weight on each row.
func ReadEdgeList(name string, file io.Reader, options Options) (*Network, Tally, error) {
	r, err := table.NewReader(name, file)
	if err != nil {
		return nil, Tally{}, err
	}
	columns, err := findLayout(r, options)
	if err != nil {
		return nil, Tally{}, err
	}
	b, tally, lastHadWeight := Builder{Directed: options.Directed}, Tally{Layout: columns.String()}, true
	for r.Next() {
		from, to := r.Field(columns.from), r.Field(columns.to)
		if len(r.Fields) <= max(columns.from, columns.to) {
			return nil, Tally{}, r.Errorf("the row is cut short: expected two genes, found %q", r.Fields)
		}
		if columns.width > 0 && r.Width() > columns.width {
			return nil, Tally{}, r.Errorf("the row has %d fields, but the table has %d columns", r.Width(), columns.width)
		}
		if columns.noID(from) || columns.noID(to) {
			tally.MissingIDs++
			continue
		}
		weight, err := readWeight(r, r.Field(columns.weight), &tally)
		if err != nil {
			return nil, Tally{}, err
		}
		lastHadWeight = len(r.Fields) > columns.weight
		switch known := len(b.genes); {
		case from == to:
			tally.SelfLoops++
		case weight == 0:
			tally.ZeroWeights++
		default:
			b.Add(from, to, weight)
			for _, gene := range b.genes[known:] {
				if err := r.CheckID(gene); err != nil {
					return nil, Tally{}, err
				}
				if dateLike.MatchString(gene) {
					tally.Dates = slices.Compact(append(tally.Dates, r.Line))
				}
			}
		}
	}
	if r.Err() != nil {
		return nil, Tally{}, r.Err()
	}
	rows := len(b.edges) + tally.SelfLoops + tally.ZeroWeights
	if tally.MissingWeights == rows {
		tally.MissingWeights = 0 // simply unweighted
	} else if tally.MissingWeights == 1 && !lastHadWeight && r.Unterminated {
		return nil, Tally{}, r.Errorf("the file is cut short: its last row has no weight and no line break")
	}
	tally.Repeated = len(b.edges)
	net := b.Build()
	tally.Repeated -= len(net.Edges)
	return net, tally, nil
}

func readWeight(r *table.Reader, text string, tally *Tally) (float32, error) {
	if table.IsMissing(text) {
		tally.MissingWeights++
		return 1, nil
	}
	weight, err := r.Number(text)
	if weight < 0 {
		tally.NegativeWeights++
		weight = -weight
	}
	if weight > math.MaxFloat32 || weight > 0 && weight < 0x1p-126 {
		return 0, r.Errorf("the weight %s is outside 1e-38 to 1e38; a weight is a strength, so use -log10 of a p-value", text)
	}
	return float32(weight), err
}

// WriteEdgeList writes the network as rows of two genes and a weight.
func (n *Network) WriteEdgeList(out io.Writer) error {
	w := table.NewWriter(out)
	for _, e := range n.Edges {
		w.Text(n.Genes[e.From], n.Genes[e.To]).Float32(e.Weight).EndRow()
	}
	return w.Flush()
}
