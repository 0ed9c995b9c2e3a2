package andes

import (
	"math"
	"slices"

	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/random"
	"github.com/pollux/pollux/stages/internal/simd"
	"github.com/pollux/pollux/stages/internal/stats"
)

// An Enrichment is one set's result in one ranking. Z is GSEA's normalised score where the method is of that kind.
type Enrichment struct{ Score, Z, P, FDR float64 }

// excursion follows a running sum.
type excursion[T float32 | float64] struct{ at, low, high T }

// step goes on by total, having dipped as low and risen as high on the way.
func (e *excursion[T]) step(total, low, high T) {
	if v := e.at + low; v < e.low {
		e.low = v
	}
	if v := e.at + high; v > e.high {
		e.high = v
	}
	e.at += total
}

// score is the signed value furthest from zero.
func (e *excursion[T]) score() T {
	if e.high > -e.low {
		return e.high
	}
	return e.low
}

// deal reorders genes so that simd.Walk's lanes each get a run of consecutive ones.
func deal(genes []int32) []int32 {
	dealt, depth := slices.Clone(genes), len(genes)/simd.Lanes
	for i := range depth * simd.Lanes {
		dealt[i%depth*simd.Lanes+i/depth] = genes[i]
	}
	return dealt
}

// pick sets out to the values at the given places, and returns their moments.
func pick(out, values []float32, places []int32) moments {
	var sum, squares float64
	for i, place := range places {
		out[i] = values[place]
		v := float64(values[place])
		sum, squares = sum+v, squares+v*v
	}
	return moments{float64(len(places)), sum, squares}
}

// RankedScores returns each set's score in each ranking, as results[ranking][set]. It is the value furthest from zero of the
// running sum, down the ranking, of the genes' best matches in the set less their mean. Those are found once for all rankings.
// P is the chance that the set would get as far if the ranking were shuffled.
func RankedScores(loop linalg.Loop, space Space, sets, rankings [][]int32) ([][]Enrichment, error) {
	genes, results := Union(rankings...), make([][]Enrichment, len(rankings))
	orders := genes.places(rankings...)
	for r, order := range orders {
		orders[r], results[r] = deal(order), make([]Enrichment, len(sets))
	}
	return results, matcher{space: space}.eachBest(loop, sets, genes, func(first int, best linalg.Matrix) error {
		return linalg.Blocks(loop, best.Rows, 16, func(from, to int) {
			ranked, lanes := make([]float32, len(genes)), new([3 * simd.Lanes]float32)
			for i := from; i < to; i++ {
				for r, order := range orders {
					var e excursion[float32]
					steps := pick(ranked, best.Row(i), order)
					walkStrip(&e, ranked[:len(order)], float32(steps.mean()), lanes)
					score := float64(e.score())
					results[r][first+i] = Enrichment{Score: score, P: stats.BridgeTail(math.Abs(score)*steps.inverseDeviation(), len(order))}
				}
			}
		})
	})
}

// RankedCurves returns each set's running sum after each gene of a ranking.
func RankedCurves(loop linalg.Loop, space Space, sets [][]int32, ranking []int32) ([][]float64, error) {
	curves := make([][]float64, len(sets))
	return curves, matcher{space: space}.eachBest(loop, sets, ranking, func(first int, best linalg.Matrix) error {
		for i := range best.Rows {
			sum, mean := 0.0, momentsOf(best.Row(i)).mean()
			for _, v := range best.Row(i) {
				sum += float64(v) - mean
				curves[first+i] = append(curves[first+i], sum)
			}
		}
		return nil
	})
}

// Judge completes the RankedScores of a side's sets in one ranking, with random sets of their sizes. That null has a hump on
// either side of zero, so p counts the draws that get as far from zero. But a real set's matches vary more than a random one's,
// which carries its sum further in any order of the genes. So it keeps the p of the shuffled ranking, if that is larger.
func Judge(loop linalg.Loop, space Space, side Side, ranking []int32, results []Enrichment, draws, seed int) error {
	wanted := sizes(side.Sets)
	walks, err := randomWalks(loop, space, side.Background, ranking, wanted, draws, seed)
	if err != nil {
		return err
	}
	nulls := make([][]float32, len(wanted))
	for i, e := range walks {
		nulls[i%len(wanted)] = append(nulls[i%len(wanted)], e.score())
	}
	ps := make([]float64, len(results))
	err = loop(len(results), func(i int) {
		at, _ := slices.BinarySearch(wanted, len(side.Sets[i]))
		r, null := &results[i], momentsOf(nulls[at])
		distance := float32(math.Abs(r.Score) * (1 - 1e-5)) // a draw of the same set may round otherwise
		var t tail
		for _, v := range nulls[at] {
			t.add(max(v, -v), distance)
		}
		r.Z, r.P = (r.Score-null.mean())*null.inverseDeviation(), max(r.P, t.p(distance))
		ps[i] = r.P
	})
	for i, rate := range stats.Adjust(ps) {
		results[i].FDR = rate
	}
	return err
}

// randomWalks returns the excursions of each draw's prefixes of the wanted sizes.
//
// It goes down the ranking twice, first for the means, in strips whose similarities stay in
// cache. A strip's genes are dealt into lanes of consecutive ranks, which are walked side by side.
func randomWalks(loop linalg.Loop, space Space, background Pool, ranking []int32, wanted []int, draws, seed int) ([]excursion[float32], error) {
	const stripBytes = 14 << 20
	places, drawn := background.places(background)[0], make([][]int32, draws)
	if err := loop(draws, func(d int) { drawn[d] = sample(random.Stream(seed, "random set", d), places, wanted[len(wanted)-1]) }); err != nil {
		return nil, err
	}
	width := min(4096, linalg.RoundUp(stripBytes/4/len(background), simd.TileCols))
	rows, room := space.Rows(background), linalg.New(len(background), width)
	totals, walks := make([]float64, draws*len(wanted)), make([]excursion[float32], draws*len(wanted))
	perGene := 1 / float64(len(ranking))
	for _, walking := range []bool{false, true} {
		for genes := range slices.Chunk(ranking, width) {
			strip, dealt := room.Reshape(len(background), len(genes)), deal(genes)
			err := linalg.Blocks(loop, strip.Rows, 1536, func(from, to int) { rows(strip.RowRange(from, to), from, dealt) })
			if err != nil {
				return nil, err
			}
			err = linalg.Blocks(loop, draws, 25, func(from, to int) {
				best, lanes := make([]float32, len(genes)), new([3 * simd.Lanes]float32)
				for d := from; d < to; d++ {
					fillLowest(best)
					members, step, k := drawn[d], strip.RowStep, 0
					for i, size := range wanted {
						var sum float32
						for ; k < size; k++ {
							sum = simd.RaiseBefore(best, strip.Data[int(members[k])*step:], strip.Data[int(members[min(k+2, len(members)-1)])*step:])
						}
						if at := d*len(wanted) + i; walking {
							walkStrip(&walks[at], best, float32(totals[at]*perGene), lanes)
						} else {
							totals[at] += float64(sum)
						}
					}
				}
			})
			if err != nil {
				return nil, err
			}
		}
	}
	return walks, nil
}

func walkStrip(e *excursion[float32], best []float32, mean float32, lanes *[3 * simd.Lanes]float32) {
	simd.Walk(best, mean, lanes)
	at, low, high := e.at, e.low, e.high // in registers, which is a third of this loop's time
	for lane := range simd.Lanes {
		if v := at + lanes[simd.Lanes+lane]; v < low {
			low = v
		}
		if v := at + lanes[2*simd.Lanes+lane]; v > high {
			high = v
		}
		at += lanes[lane]
	}
	*e = excursion[float32]{at, low, high}
	for _, v := range best[len(best)/simd.Lanes*simd.Lanes:] {
		e.step(v-mean, v-mean, v-mean)
	}
}
