package workflow

import (
	"path"
	"slices"
)

// Answers names, from the folder of results, what to open first after a run of the graph: for each
// exported stage that no other reads, its main result, or its folder if it has no single one.
func (g *Graph) Answers(record *RunRecord) (names []string) {
	read := map[string]bool{}
	for _, n := range g.nodes {
		for _, up := range n.upstream() {
			read[up.name] = true
		}
	}
	place := map[string]int{}
	for _, n := range g.nodes {
		results := record.Stages[n.index].Results
		if read[n.name] || !n.export || len(results) == 0 {
			continue
		}
		if at, seen := place[n.name]; seen {
			names[at] = n.name
			continue
		}
		place[n.name], names = len(names), append(names, path.Join(n.id, n.typ.mainResult(results)))
	}
	return names
}

// mainResult returns the only file, or the one that the type lists first, or "".
func (t *Type) mainResult(files []File) string {
	for _, result := range t.Results {
		matching := slices.DeleteFunc(slices.Clone(files), func(f File) bool { return !result.matches(f.Name) })
		if len(matching) > 0 {
			files = matching
			break
		}
	}
	if len(files) > 1 {
		return ""
	}
	return files[0].Name
}
