package network

import (
	"fmt"
	"io"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/pollux/pollux/stages/internal/geneid"
	"github.com/pollux/pollux/stages/internal/table"
)

// Options say how to read a file of edges. Those that do not apply to its format are ignored.
type Options struct {
	Directed bool `json:"directed,omitempty"`
	// Columns gives the two gene columns and perhaps the weight's, by name or counting from 1.
	// A file that lacks one of the names is read without them.
	Columns []string `json:"columns,omitempty"`
	// Header is "yes", "no" or "auto".
	Header string `json:"header,omitempty"`
	// SplitBy is "none", a column, or one of a provider's own ways.
	SplitBy   string  `json:"split_by,omitempty"`
	MinWeight float64 `json:"min_weight,omitempty"`
	// MinScore is for STRING, and IDType and Taxon for BioGRID.
	MinScore int    `json:"min_score,omitempty"`
	IDType   string `json:"id_type,omitempty"`
	Taxon    int    `json:"taxon,omitempty"`
	// SIF says that the file is in Cytoscape's format, which its content does not tell.
	SIF bool `json:"sif,omitempty"`
}

// A Tally counts the rows of a file that did not simply become an edge.
type Tally struct {
	Repeated        int `json:"repeated"`
	SelfLoops       int `json:"self_loops"`
	ZeroWeights     int `json:"zero_weights"`
	WeakEdges       int `json:"weak_edges"`
	NegativeWeights int `json:"negative_weights"`
	MissingWeights  int `json:"missing_weights"`
	MissingIDs      int `json:"missing_ids"`
	OtherSpecies    int `json:"other_species"`
	// Layout tells how the file was read, and Dates on which lines a gene's name has become a date.
	Layout string `json:"layout"`
	Dates  []int  `json:"dates"`
	// Absent is the name among the Columns that the file lacks.
	Absent string `json:"absent,omitempty"`
}

// Used reports whether the file was read by a column of that name.
func (t Tally) Used(column string) bool {
	return regexp.MustCompile(`(?i) (in|and) ` + regexp.QuoteMeta(strings.ToValidUTF8(column, "")) + `(,| and |$)`).MatchString(t.Layout)
}

// A Part is one of a file's networks. The only one has no name.
type Part struct {
	Name, Evidence string
	*Network
}

// Read reads BioGRID's TAB2 or TAB3, STRING's links, SIF, or any table of edges. It
// passes each network to emit in order of their names, which ends it with an error.
func Read(name string, file io.Reader, options Options, emit func(Part) error) (Tally, error) {
	p, err := table.Read(name, file, func(r *table.Reader) (*parser, error) {
		p := &parser{Reader: r, Options: options, builder: Builder{Directed: options.Directed}, piles: map[string]*namedPile{}}
		if options.SIF {
			return p, p.readSIF()
		}
		if p.Absent = absentColumn(r, p.Columns); p.Absent != "" {
			p.Columns = nil
		}
		err := p.readColumns()
		if err != nil && p.Absent != "" {
			err = fmt.Errorf("%w (columns was not applied, as the file has no column %q)", err, p.Absent)
		}
		return p, err
	})
	if err != nil {
		return Tally{}, err
	}
	if len(p.piles) == 0 {
		p.pile("", "")
	}
	for _, name := range slices.Sorted(maps.Keys(p.piles)) {
		pile := p.piles[name]
		p.Repeated += pile.count
		net := p.builder.Finish(&pile.Pile)
		p.Repeated -= len(net.Edges)
		if err := emit(Part{name, pile.evidence, net}); err != nil {
			return Tally{}, err
		}
	}
	return p.Tally, nil
}

// A parser sorts the rows of a file into piles.
type parser struct {
	*table.Reader
	Options
	Tally
	builder Builder
	piles   map[string]*namedPile
	// Files are often sorted by their first gene.
	lastFrom   string
	lastNumber int32
}

func (p *parser) readColumns() error {
	switch {
	case p.Columns != nil && p.MinScore > 0:
		return p.ErrorAt(1, "with columns, the file is read as a plain table, so use min_weight in place of min_score")
	case p.Columns != nil:
	case isBioGRID(p.Reader):
		return p.readBioGRID()
	case isSTRING(p.Reader):
		return p.readSTRING()
	}
	return p.readTable()
}

type namedPile struct {
	Pile
	evidence string
}

// pile returns the named network's pile. One with two kinds of evidence is "mixed".
func (p *parser) pile(name, evidence string) *Pile {
	pile := p.piles[name]
	if pile == nil {
		pile = &namedPile{evidence: strings.Clone(evidence)}
		p.piles[strings.Clone(name)] = pile
	} else if pile.evidence != evidence {
		pile.evidence = "mixed"
	}
	return &pile.Pile
}

func (p *parser) number(gene string) (int32, error) {
	number, isNew := p.builder.number(gene)
	if !isNew {
		return number, nil
	}
	if geneid.IsDate(gene) {
		p.Dates = slices.Compact(append(p.Dates, p.Line))
	}
	if number >= MaxGenes {
		return 0, p.Errorf("the file has more than the limit of %d genes; are the right columns being read?", MaxGenes)
	}
	return number, p.CheckID(gene)
}

// pair returns the edge between two genes, without its weight, if they make one.
func (p *parser) pair(from, to string) (e Edge, ok bool, err error) {
	if geneid.IsGap(from) || geneid.IsGap(to) {
		p.MissingIDs++
		return e, false, nil
	}
	if from == to {
		p.SelfLoops++
		return e, false, nil
	}
	if from != p.lastFrom {
		if p.lastNumber, err = p.number(from); err != nil {
			return e, false, err
		}
		p.lastFrom = from
	}
	e.From = p.lastNumber
	e.To, err = p.number(to)
	return e, err == nil, err
}

// weight reads a weight, which is 0 if the edge is to be dropped.
func (p *parser) weight(text string) (float32, error) {
	if table.IsMissing(text) {
		p.MissingWeights++
		return 1, nil
	}
	weight, err := p.Number(text)
	if weight < 0 {
		p.NegativeWeights++
		weight = -weight
	}
	switch {
	case weight == 0:
		p.ZeroWeights++
	case weight < p.MinWeight:
		p.WeakEdges++
		return 0, nil
	case weight > math.MaxFloat32 || weight < 0x1p-126:
		return 0, p.Errorf("the weight %s is outside 1e-38 to 1e38; a weight is a strength, so use -log10 of a p-value", text)
	}
	return float32(weight), err
}
