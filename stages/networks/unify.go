package networks

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pollux/pollux/stages/internal/geneid"
	"github.com/pollux/pollux/workflow"
)

// A unifier brings networks onto one type of id, and makes sure that they got there.
type unifier struct {
	*geneid.Mapper
	genes map[string]bool // of the networks that are kept
	// shapes has the genes of the networks whose ids mostly look like one type, and sources what became of each file's.
	shapes  map[string]*geneGroup
	sources map[string]*geneGroup
}

type geneGroup struct {
	example    string // a network or a file
	kept, lost map[string]bool
}

func group(groups *map[string]*geneGroup, key, example string) *geneGroup {
	if *groups == nil {
		*groups = map[string]*geneGroup{}
	}
	if (*groups)[key] == nil {
		(*groups)[key] = &geneGroup{example, map[string]bool{}, map[string]bool{}}
	}
	return (*groups)[key]
}

// judged is the fewest genes from which a type of id can be told.
const judged = 20

// add returns the network's entry after mapping, and stores it under the given number if it has changed and is large enough.
func (u *unifier) add(job *workflow.Job, number int, n candidate, minEdges int) (Entry, error) {
	before, err := Load(job, n.File)
	if err != nil {
		return Entry{}, err
	}
	source := group(&u.sources, n.label+"/"+n.file, cmp.Or(n.file, n.label, "the input"))
	net := before.Rename(func(gene string) string {
		name := u.Map(gene)
		if name == "" {
			source.lost[gene] = true
		} else {
			source.kept[name] = true
		}
		return name
	})
	if len(net.Edges) < minEdges {
		return Entry{}, nil
	}
	for _, gene := range net.Genes {
		u.genes[gene] = true
	}
	if shape := geneid.CommonShape(net.Genes); len(net.Genes) >= judged && shape != "" {
		// Mouse's symbols differ from human's mostly by their lower case.
		if upper := slices.DeleteFunc(slices.Clone(net.Genes), func(gene string) bool { return gene != strings.ToUpper(gene) }); 2*len(upper) < len(net.Genes) {
			shape += " in lower case"
		}
		for _, gene := range net.Genes {
			group(&u.shapes, shape, n.Name).kept[gene] = true
		}
	}
	if net == before {
		return n.Entry, nil
	}
	return Store(job, number, n.Name, n.Evidence, net)
}

// check fails if a file lost nearly all its genes, or if networks with unlike ids share nearly none.
func (u *unifier) check() error {
	sorted := func(set map[string]bool) []string { return slices.Sorted(maps.Keys(set)) }
	for _, key := range slices.Sorted(maps.Keys(u.sources)) {
		if s := u.sources[key]; len(s.lost) > 9*len(s.kept) && (len(s.lost) >= judged || u.Found() == 0) {
			return fmt.Errorf("%s: only %d of %d genes could be mapped to id_type %s; give the input ids a table that has ids such as %s",
				s.example, len(s.kept), len(s.kept)+len(s.lost), u.Type, geneid.Examples(sorted(s.lost)))
		}
	}
	shapes := slices.Sorted(maps.Keys(u.shapes))
	for i := 1; i < len(shapes); i++ {
		a, b := u.shapes[shapes[0]], u.shapes[shapes[i]]
		lost := slices.DeleteFunc(sorted(a.kept), func(gene string) bool { return b.kept[gene] })
		if err := geneid.CheckOverlap(len(a.kept)-len(lost), lost, sorted(b.kept)); err != nil {
			return fmt.Errorf("networks such as %s do not fit networks such as %s: %w", a.example, b.example, err)
		}
	}
	return nil
}
