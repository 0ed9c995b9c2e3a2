package networks

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/pollux/pollux/stages/internal/network"
	"github.com/pollux/pollux/stages/internal/table"
	"github.com/pollux/pollux/workflow"
)

func isSIF(file string) bool {
	return strings.HasSuffix(strings.TrimSuffix(strings.ToLower(file), ".gz"), ".sif")
}

// geneMANIAGroups returns the group of each file that a networks.txt lists, and those indexes.
func geneMANIAGroups(job *workflow.Job, member workflow.Member) (groups map[string]string, indexes []workflow.File, err error) {
	groups = map[string]string{}
	for _, file := range member.Files {
		if path.Base(file.Name) != "networks.txt" {
			continue
		}
		listed, err := workflow.Parse(job, file, network.ReadGeneMANIAIndex)
		if err != nil {
			return nil, nil, err
		}
		for _, l := range listed {
			groups[path.Join(path.Dir(file.Name), l.File)] = l.Group
		}
		if listed != nil {
			indexes = append(indexes, file)
		}
	}
	absent := maps.Clone(groups)
	for _, file := range member.Files {
		delete(absent, file.Name)
	}
	if len(absent) > 0 {
		job.Note("networks.txt lists files that are not there: %s", table.Few(slices.Sorted(maps.Keys(absent))))
	}
	return groups, indexes, nil
}

// geneLists returns the files that Mashup's adjacency files refer to.
func geneLists(member workflow.Member) []workflow.File {
	return slices.DeleteFunc(slices.Clone(member.Files), func(f workflow.File) bool {
		prefix, isList := strings.CutSuffix(stem(f.Name), "_genes")
		return !isList || !slices.ContainsFunc(member.Files, func(other workflow.File) bool {
			return strings.HasPrefix(other.Name, prefix+"_") && strings.HasSuffix(stem(other.Name), "_adjacency")
		})
	})
}

// geneListOf returns the list for X_CHANNEL_adjacency.txt, which is X_genes.txt, and the channel.
func geneListOf(file workflow.File, lists []workflow.File) (list workflow.File, channel string, err error) {
	name, indexed := strings.CutSuffix(stem(file.Name), "_adjacency")
	if !indexed {
		return list, "", nil
	}
	for _, other := range lists {
		if rest, ok := strings.CutPrefix(name+"_", strings.TrimSuffix(stem(other.Name), "genes")); ok && len(other.Name) > len(list.Name) {
			list, channel = other, strings.TrimSuffix(rest, "_")
		}
	}
	if before, _, isMashups := strings.Cut(name, "_string_"); isMashups && !workflow.Given(list) {
		err = fmt.Errorf("%s numbers its genes by the lines of %s_string_genes.txt; give a folder or glob that has both", file.Name, before)
	}
	return list, channel, err
}
