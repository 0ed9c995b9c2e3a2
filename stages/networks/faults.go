package networks

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pollux/pollux/stages/internal/geneid"
)

// listFaults makes one error of a message for each bad file, or nil of none.
func listFaults(faults []string, what string) error {
	const most = 20
	switch len(faults) {
	case 0:
		return nil
	case 1:
		return errors.New(faults[0])
	}
	lines := slices.Clone(faults[:min(len(faults), most)])
	if len(faults) > most {
		lines = append(lines, fmt.Sprintf("and %d more", len(faults)-most))
	}
	return fmt.Errorf("%d files %s:\n  %s", len(faults), what, strings.Join(lines, "\n  "))
}

// judged is the fewest genes from which a type of id can be told.
const judged = 20

// checkLosses fails if any file lost nearly all its genes.
func (u *unifier) checkLosses(networks []unified) error {
	var faults []string
	for _, ofFile := range groupBy(networks, func(n unified) string { return n.label + "/" + n.file }) {
		var ids []string
		for _, n := range ofFile {
			ids = append(ids, n.lost...)
		}
		slices.Sort(ids)
		ids = slices.Compact(ids)
		if len(ids) == 0 || len(ids) < judged && u.mapper.Found() > 0 {
			continue
		}
		if mapped := len(u.union(ofFile, mappedGenes)); len(ids) > 9*mapped {
			faults = append(faults, fmt.Sprintf("%s: only %d of %d genes could be mapped to id_type %s; give the input ids a table that has ids such as %s",
				cmp.Or(ofFile[0].file, ofFile[0].label, "the input"), mapped, mapped+len(ids), u.mapper.Type, geneid.Examples(ids)))
		}
	}
	return listFaults(faults, "have ids that cannot be mapped")
}

// shapeOf returns the type of id that most of the genes look like, if that can be told.
func shapeOf(genes []string) string {
	shape := geneid.CommonShape(genes)
	if len(genes) < judged || shape == "" {
		return ""
	}
	// Mouse's symbols differ from human's mostly by their lower case.
	lower := 0
	for _, gene := range genes {
		if gene != strings.ToUpper(gene) {
			lower++
		}
	}
	if 2*lower > len(genes) {
		return shape + " in lower case"
	}
	return shape
}

// checkShapes fails if networks with unlike ids share nearly none.
func (u *unifier) checkShapes(networks []unified) error {
	shaped := slices.DeleteFunc(slices.Clone(networks), func(n unified) bool { return n.shape == "" })
	groups := groupBy(shaped, func(n unified) string { return n.shape })
	for i := 1; i < len(groups); i++ {
		first, other := u.union(groups[0], keptGenes), u.union(groups[i], keptGenes)
		absent := slices.DeleteFunc(slices.Sorted(maps.Keys(first)), func(gene string) bool { return other[gene] })
		if err := geneid.CheckOverlap(len(first)-len(absent), absent, slices.Sorted(maps.Keys(other))); err != nil {
			return fmt.Errorf("networks such as %s do not fit networks such as %s: %w", groups[0][0].Name, groups[i][0].Name, err)
		}
	}
	return nil
}

// groupBy returns the groups in order of their keys.
func groupBy(networks []unified, key func(unified) string) (groups [][]unified) {
	byKey := map[string][]unified{}
	for _, n := range networks {
		byKey[key(n)] = append(byKey[key(n)], n)
	}
	for _, k := range slices.Sorted(maps.Keys(byKey)) {
		groups = append(groups, byKey[k])
	}
	return groups
}
