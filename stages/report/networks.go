package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/pollux/pollux/stages/gemini"
	"github.com/pollux/pollux/stages/internal/figures"
	"github.com/pollux/pollux/stages/internal/geometry"
	"github.com/pollux/pollux/stages/internal/random"
	"github.com/pollux/pollux/stages/internal/table"
	"github.com/pollux/pollux/stages/networks"
	"github.com/pollux/pollux/workflow"
)

func (r *reporter) drawNetworks() error {
	for _, member := range r.having(featuresFile) {
		features, err := workflow.Parse(r.Job, member.File(featuresFile), table.MatrixReader(r.Parallel))
		if err != nil {
			return err
		}
		features = features.Sorted()
		if len(features.RowNames) < 3 {
			r.note("%s has too few networks for a map", cmp.Or(member.Label, featuresFile))
			continue
		}
		if err := r.mapNetworks(member, features); err != nil {
			return err
		}
		if err := r.compareDistances(member, features); err != nil {
			return err
		}
	}
	return nil
}

// describe reads a column from the first of a member's partners whose file has the same networks, and returns that one's label too.
func (r *reporter) describe(member workflow.Member, names []string, file, column string) (values map[string]string, from string, err error) {
	for _, other := range r.partners(member) {
		values, err := r.readColumn(other.File(file), "network", column)
		if err != nil || slices.Equal(slices.Sorted(maps.Keys(values)), names) {
			return values, other.Label, err
		}
	}
	return nil, "", nil
}

func (r *reporter) mapNetworks(member workflow.Member, features table.Matrix) error {
	evidence, _, errEvidence := r.describe(member, features.RowNames, networksFile, "evidence")
	clusters, from, errClusters := r.describe(member, features.RowNames, clustersFile, "cluster")
	if err := cmp.Or(errEvidence, errClusters); err != nil {
		return err
	}
	places, err := geometry.TSNE(r.Parallel, features.Values, random.Stream(r.Seed, "network map", 0))
	if err != nil {
		return err
	}
	figure := figures.NetworkMap(features.RowNames, places, evidence, clusters)
	if from != "" {
		figure.Caption += " The clusters are from " + from + "."
	}
	r.add(member.Label, figure)
	return nil
}

// compareDistances uses the first of a member's partners that is a diffusion on the same networks, if there is one.
func (r *reporter) compareDistances(member workflow.Member, features table.Matrix) error {
	names := features.RowNames
	for _, other := range slices.DeleteFunc(r.partners(member), func(m workflow.Member) bool { return !isDiffusion(m) }) {
		c, err := networks.Open(r.Job, other)
		if err != nil {
			return err
		} else if !slices.Equal(c.Names(), names) {
			continue
		}
		var pairs []figures.Pair
		if err := gemini.SampleDistances(r.Job, other, r.Seed, func(a, b int, distance float64) {
			pairs = append(pairs, figures.Pair{First: names[a], Second: names[b], Diffusion: distance, Pooled: geometry.Distance(features.Values.Row(a), features.Values.Row(b))})
		}); err != nil {
			return err
		}
		method := "The diffusion distances, from " + other.Label + ", are exact."
		if slices.ContainsFunc(c.Networks, func(e networks.Entry) bool { return e.Genes > gemini.SampledColumns }) {
			method = fmt.Sprintf("The diffusion distances, from %s, are estimated from sampled columns: about %d or more of each network's, or all of a smaller one's.", other.Label, gemini.SampledColumns)
		}
		r.add(member.Label, figures.Distances(pairs, len(names), method))
		break
	}
	return nil
}
