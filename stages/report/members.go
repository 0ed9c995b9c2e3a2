package report

import (
	"io"
	"slices"

	"github.com/pollux/pollux/stages/gemini"
	"github.com/pollux/pollux/stages/internal/table"
	"github.com/pollux/pollux/stages/outcomes"
	"github.com/pollux/pollux/workflow"
)

// A result is known by its files, so a command's output or a folder of results will do as well as a stage.
const (
	featuresFile  = "features.tsv"
	clustersFile  = "clusters.tsv"
	networksFile  = "networks.tsv"
	embeddingFile = "embedding.tsv"
	scoresFile    = "z.tsv"
	setsFile      = "sets.tsv"
	curvesFile    = "curves.tsv"
	resnikFile    = "resnik.tsv"
	itemsFile     = "items.tsv"
)

func isDiffusion(member workflow.Member) bool { return member.Kind == gemini.RWR.Makes }

// group names a member by all but what is averaged over.
func (r *reporter) group(member workflow.Member) string {
	return outcomes.Settings(member).Without(r.Over...).String()
}

// having returns the members to draw a file of: of those that differ only in what is averaged over, the first; and no more than the limit.
func (r *reporter) having(name string) (members []workflow.Member) {
	var seen []string
	for _, member := range r.Results {
		group := r.group(member)
		if workflow.Given(member.File(name)) && !slices.Contains(seen, group) {
			members, seen = append(members, member), append(seen, group)
		}
	}
	if len(members) > r.Limit {
		r.note("of the %d results with %s, the figures show the first %d; raise limit for more", len(members), name, r.Limit)
	}
	return members[:min(len(members), r.Limit)]
}

// partners returns the members that agree with one on every gathered parameter that both have.
func (r *reporter) partners(member workflow.Member) []workflow.Member {
	own := outcomes.Settings(member)
	return slices.DeleteFunc(slices.Clone(r.Results), func(other workflow.Member) bool {
		return slices.ContainsFunc(other.Sweep, func(s workflow.Setting) bool { return own.Get(s.Name) != "" && own.Get(s.Name) != s.Value })
	})
}

// readColumn reads one column of a table by another. Without the file, it returns nil.
func (r *reporter) readColumn(file workflow.File, key, column string) (map[string]string, error) {
	if !workflow.Given(file) {
		return nil, nil
	}
	values := map[string]string{}
	return values, r.Read(file, func(name string, content io.Reader) error {
		return table.ReadColumns(name, content, []string{key, column}, func(_ *table.Reader, fields []string) error {
			values[fields[0]] = fields[1]
			return nil
		})
	})
}
