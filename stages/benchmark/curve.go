package benchmark

import (
	"cmp"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/pollux/pollux/stages/internal/figures"
	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/ontology"
	"github.com/pollux/pollux/stages/internal/table"
)

// A curve is the running mean of Resnik similarity down one matrix's pairs.
type curve struct {
	name string
	// means are of the first so many pairs, which go up by ratios until all are in.
	pairs []int
	means []float64
	top   []listedPair
}

type listedPair struct {
	set, against  string
	score, resnik float32
	ancestor      *ontology.Term
}

// A scoredPair packs a score above a similarity, so that plain integers sort with the highest score first.
type scoredPair uint64

// unscored sorts last.
const unscored = scoredPair(math.MaxUint64)

func pack(score, resnik float32) scoredPair {
	bits := math.Float32bits(score)
	if score >= 0 { // and so is −0
		bits = ^bits & math.MaxInt32
	}
	return scoredPair(bits)<<32 | scoredPair(math.Float32bits(resnik))
}

func (p scoredPair) place() uint32   { return uint32(p >> 32) }
func (p scoredPair) resnik() float64 { return float64(math.Float32frombits(uint32(p))) }

// follow leaves out NA, and the rows and columns that have no term.
func (c *curve) follow(loop linalg.Loop, m table.Matrix, rows, columns []*ontology.Term, information *ontology.Information, top int) error {
	scored := func(i, j int) bool {
		return rows[i] != nil && columns[j] != nil && !math.IsNaN(float64(m.Values.At(i, j)))
	}
	pairs := make([]scoredPair, len(rows)*len(columns))
	err := loop(len(rows), func(i int) {
		similarity := information.Resnik(rows[i])
		for j, score := range m.Values.Row(i) {
			pairs[i*len(columns)+j] = unscored
			if scored(i, j) {
				resnik, _ := similarity(columns[j])
				pairs[i*len(columns)+j] = pack(score, resnik)
			}
		}
	})
	if err != nil {
		return err
	}
	slices.Sort(pairs)
	count, _ := slices.BinarySearch(pairs, unscored)
	if count == 0 {
		return errors.New("no pair of the ontology's terms has a score; its rows and columns must be named by their ids")
	}
	c.average(pairs[:count])
	last := pairs[min(top, count-1)].place()
	for i := range rows {
		similarity := information.Resnik(rows[i])
		for j, score := range m.Values.Row(i) {
			if pack(score, 0).place() <= last && scored(i, j) {
				resnik, ancestor := similarity(columns[j])
				c.top = append(c.top, listedPair{m.RowNames[i], m.ColNames[j], score, resnik, cmp.Or(ancestor, &ontology.Term{ID: "NA"})})
			}
		}
	}
	slices.SortStableFunc(c.top, func(a, b listedPair) int { return cmp.Compare(b.score, a.score) })
	c.top = c.top[:min(top, len(c.top))]
	return nil
}

// average gives tied pairs their mean similarity, so that the order of the terms does not matter.
func (c *curve) average(pairs []scoredPair) {
	const pointsPerDecade = 20
	var before float64
	for from, to, next := 0, 0, 1; from < len(pairs); from = to {
		var tied float64
		for ; to < len(pairs) && pairs[to].place() == pairs[from].place(); to++ {
			tied += pairs[to].resnik()
		}
		for next <= to {
			c.pairs, c.means = append(c.pairs, next), append(c.means, (before+tied*float64(next-from)/float64(to-from))/float64(next))
			next = max(next+1, min(len(pairs), int(float64(next)*math.Pow(10, 1./pointsPerDecade))))
		}
		before += tied
	}
}

func (c *curve) share(point int) float64 {
	return float64(c.pairs[point]) / float64(slices.Max(c.pairs))
}

func drawCurves(w io.Writer, curves []curve) error {
	var points []figures.ResnikPoint
	for _, c := range curves {
		for point, mean := range c.means {
			points = append(points, figures.ResnikPoint{Scores: c.name, Share: c.share(point), Mean: mean})
		}
	}
	_, err := w.Write(figures.Resnik(points).SVG)
	return err
}

func writeCurves(out io.Writer, curves []curve) error {
	w := table.NewWriter(out, "scores", "pairs", "share", "mean_resnik")
	for _, c := range curves {
		for point, mean := range c.means {
			w.Text(c.name).Int(c.pairs[point]).Short(c.share(point)).Float32(float32(mean)).EndRow()
		}
	}
	return w.Flush()
}

func writePairs(out io.Writer, curves []curve) error {
	w := table.NewWriter(out, "scores", "set", "against", "score", "resnik", "ancestor", "description")
	for _, c := range curves {
		for _, p := range c.top {
			w.Text(c.name, p.set, p.against).Float32(p.score).Float32(p.resnik).Text(p.ancestor.ID, p.ancestor.Name).EndRow()
		}
	}
	return w.Flush()
}
