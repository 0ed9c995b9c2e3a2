package figures

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/pollux/pollux/stages/internal/chart"
	"github.com/pollux/pollux/stages/internal/geneset"
	"github.com/pollux/pollux/stages/internal/geometry"
	"github.com/pollux/pollux/stages/internal/stats"
	"github.com/pollux/pollux/stages/internal/table"
)

func tsneLegend(points int) string {
	return fmt.Sprintf(" by t-SNE with perplexity %g: near points are alike, but long distances mean little.", geometry.Perplexity(points))
}

// NetworkMap draws the networks at their places, coloured by their evidence or, if none has any, their cluster.
func NetworkMap(names []string, places []geometry.Point, evidence, clusters map[string]string) Figure {
	caption := fmt.Sprintf("The %d networks, placed by their pooled features,", len(names)) + tsneLegend(len(names))
	kinds, numbers := lookUp(evidence, names), lookUp(clusters, names)
	var knownKinds, knownNumbers []string
	for i := range names {
		if kinds[i] != "" && numbers[i] != "" {
			knownKinds, knownNumbers = append(knownKinds, kinds[i]), append(knownNumbers, numbers[i])
		}
	}
	class := kinds
	if slices.Max(kinds) != "" {
		caption += " Colour is the kind of evidence."
	} else if slices.Max(numbers) != "" {
		class, caption = make([]string, len(names)), caption+" No network has a kind of evidence, so colour is the cluster."
		for i, number := range numbers {
			class[i] = "cluster " + number
		}
	}
	if len(knownKinds) > 1 {
		caption += fmt.Sprintf(" The %d clusters agree with the evidence with an adjusted Rand index of %.3f over %d networks (0 by chance, 1 if the same).",
			len(slices.Compact(slices.Sorted(slices.Values(knownNumbers)))), stats.AdjustedRand(knownKinds, knownNumbers), len(knownKinds))
	}
	return Figure{
		Name: "networks", Title: "Map of the networks", Caption: caption,
		SVG:    plane("t-SNE 1", "t-SNE 2", classify(class, "unknown").scatter(places, class, names)),
		header: []string{"network", "evidence", "cluster", "x", "y"},
		rows: func(w *table.Writer) {
			for i, name := range names {
				w.Text(name, kinds[i], numbers[i]).Short(places[i][0]).Short(places[i][1]).EndRow()
			}
		},
	}
}

// A Pair is two networks, and how far apart their pooled features and their diffusion matrices are.
type Pair struct {
	First, Second     string
	Pooled, Diffusion float64
}

// Distances shows how well the pooled features stand in for the diffusion matrices. method says how those were compared.
func Distances(pairs []Pair, networks int, method string) Figure {
	var series chart.Series
	var x, y []float64
	for _, p := range pairs {
		x, y, series.Points = append(x, p.Diffusion), append(y, p.Pooled), append(series.Points, chart.Point{X: p.Diffusion, Y: p.Pooled})
	}
	correlation := "Spearman's correlation is undefined, as one distance never varies."
	if rho := stats.Spearman(x, y); !math.IsNaN(rho) {
		correlation = fmt.Sprintf("Spearman's correlation is %.3f.", rho)
	}
	return Figure{
		Name: "distances", Title: "Pooled distance against diffusion distance",
		Caption: fmt.Sprintf("Each point is a pair of networks: %d of the %d pairs. %s %s", len(pairs), networks*(networks-1)/2, correlation, method),
		SVG:     plane("Frobenius distance between the diffusion matrices", "Euclidean distance between the pooled features", []chart.Series{series}),
		header:  []string{"first", "second", "diffusion_distance", "pooled_distance"},
		rows: func(w *table.Writer) {
			for _, p := range pairs {
				w.Text(p.First, p.Second).Float32(float32(p.Diffusion)).Float32(float32(p.Pooled)).EndRow()
			}
		},
	}
}

// GeneMap draws the genes at their places, with some sets marked.
func GeneMap(genes []string, places []geometry.Point, marked geneset.Match) Figure {
	series, setsOf := []chart.Series{{Key: chart.Key{Style: chart.Muted}}}, make([][]string, len(genes))
	for _, p := range places {
		series[0].Points = append(series[0].Points, chart.Point{X: p[0], Y: p[1]})
	}
	for k, set := range marked.Sets {
		name := fmt.Sprintf("%s (%d)", Descriptions{set.Name: set.Description}.label(set.Name), len(marked.Members[k]))
		s := chart.Series{Key: chart.Key{Name: name, Style: chart.Style(k)}}
		for _, gene := range marked.Members[k] {
			s.Points, setsOf[gene] = append(s.Points, series[0].Points[gene]), append(setsOf[gene], set.Name)
		}
		series = append(series, s)
	}
	caption := fmt.Sprintf("The %d genes, placed by the cosines of their vectors,", len(genes)) + tsneLegend(len(genes))
	if marked.Sets != nil {
		caption += " The chosen sets are marked, with the number of their genes in the embedding; a later set covers an earlier one."
	}
	return Figure{
		Name: "genes", Title: "Map of the genes", Caption: caption, SVG: plane("t-SNE 1", "t-SNE 2", series),
		header: []string{"gene", "x", "y", "sets"},
		rows: func(w *table.Writer) {
			for i, gene := range genes {
				w.Text(gene).Short(places[i][0]).Short(places[i][1]).Text(strings.Join(setsOf[i], "|")).EndRow()
			}
		},
	}
}
