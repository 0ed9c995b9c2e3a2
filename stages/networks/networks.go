// Package networks has the stage that reads networks, and the collection that it makes.
package networks

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pollux/pollux/stages/ids"
	"github.com/pollux/pollux/stages/internal/geneid"
	"github.com/pollux/pollux/stages/internal/network"
	"github.com/pollux/pollux/workflow"
)

// Type is the stage type networks.
var Type = &workflow.Type{
	Name: "networks", Version: 2, Makes: Kind, Spec: spec{},
	Help: "Reads edge lists and the providers' files into one collection of networks, on one type of gene id.",
	Results: append(slices.Clip(Results),
		workflow.Result{Name: "files.tsv", Help: "for each file, how it was read, and the rows that were dropped or merged"},
		workflow.Result{Name: geneid.LostFile, Help: "the ids that could not be mapped, and why"},
		workflow.Result{Name: workflow.MetricsFile, Help: "networks, genes, edges"}),
	Steps: map[string]workflow.Step{"parse": parse{}, "collect": collect{}},
}

type spec struct {
	Files     workflow.Input `in:"files" kinds:"files,networks" list:"true" help:"edge tables, SIF, or files of BioGRID, STRING, GeneMANIA or Mashup: a file, folder, glob or download; or other networks to merge"`
	IDs       workflow.Input `in:"ids" kinds:"files" list:"true" optional:"true" help:"tables of gene ids, besides the providers' own among the files"`
	Evidence  workflow.File  `in:"evidence" file:"networks.tsv" optional:"true" help:"a table with a header, whose rows have a network's name and its kind of evidence"`
	IDType    string         `with:"id_type" default:"auto" help:"symbol, entrez, ensembl, protein, uniprot, orf, or a column of ids; auto is orf for yeast and else symbol, and leaves plain tables alone unless there are ids"`
	Species   *string        `with:"species" help:"the species to take from a BioGRID file that has several, by name or taxon"`
	SplitBy   *string        `with:"split_by" help:"make a network for each value of this column; for BioGRID system (the default), publication or type; for SIF relation; none for one network a file"`
	Exclude   []string       `with:"exclude" help:"names of networks, files or folders to leave out; * and ? are wildcards"`
	MinEdges  int            `with:"min_edges" default:"1" min:"1" help:"leave out networks with fewer edges"`
	MinWeight float64        `with:"min_weight" default:"0" min:"0" help:"leave out edges of less weight"`
	MinScore  int            `with:"min_score" default:"0" min:"0" max:"1000" help:"leave out STRING's edges with a lower score in their channel"`
	Directed  bool           `with:"directed" default:"false" help:"read each row as an arc from its first gene to its second"`
	Columns   []string       `with:"columns" help:"the two gene columns and any weight column, by name or number, where a table leaves doubt"`
	Header    string         `with:"header" default:"auto" oneof:"auto,yes,no" help:"whether the tables start with a header"`
	IndexBase *int           `with:"index_base" min:"0" max:"1" help:"the number of the first gene in Mashup's indexed files, where they leave doubt"`
}

func (s spec) Check() error {
	if n := len(s.Columns); n != 0 && n != 2 && n != 3 {
		return fmt.Errorf("columns must name two gene columns, and perhaps a weight column, not %d", n)
	}
	for _, pattern := range s.Exclude {
		if _, err := path.Match(pattern, ""); err != nil {
			return fmt.Errorf("exclude has the malformed pattern %q", pattern)
		}
	}
	return ids.CheckSpecies(s.Species)
}

var (
	extensions = regexp.MustCompile(`(?i)(\.(tsv|csv|txt|tab|dat|edges|edgelist|el|ncol|sif))?(\.gz|\.zip)?$`)
	prose      = regexp.MustCompile(`(?i)(^|/)(readme|license|licence|changelog|md5sums?)(\.\w+)?$|\.md$`)
)

func stem(file string) string { return extensions.ReplaceAllString(file, "") }

func (s spec) Split(job *workflow.Job) (*workflow.Work, error) {
	all := collect{Evidence: s.Evidence, IDType: strings.ToLower(s.IDType), MinEdges: s.MinEdges, Exclude: exclusion{s.Exclude, slices.Clone(s.Exclude)}}
	work, tables := &workflow.Work{}, ids.Tables(s.IDs)
	for _, member := range s.Files {
		if member.Kind == Kind {
			all.Merged = append(all.Merged, workflow.Member{Label: member.Label, Files: []workflow.File{member.File(indexFile)}})
			continue
		}
		tables = append(tables, ids.ProvidersTables(member)...)
		parts, err := s.readFiles(job, member, &all)
		if err != nil {
			return nil, err
		}
		work.Parts = append(work.Parts, parts...)
	}
	if len(all.Merged) == len(s.Files) && (s.Directed || s.SplitBy != nil || s.Columns != nil || s.MinWeight > 0 || s.MinScore > 0) {
		return nil, errors.New("directed, split_by, columns, min_weight and min_score apply to files, and these networks have been read already")
	}
	all.IDs = ids.Input(tables)
	work.Step, work.Needs = all, collectNeeds(s.Files, work.Parts)
	work.Needs.Memory += ids.Bytes(tables)
	return work, nil
}

func collectNeeds(input workflow.Input, parts []*workflow.Work) workflow.Needs {
	var stored, largest int64
	for _, part := range parts {
		stored, largest = stored+part.Needs.Disk, max(largest, part.Needs.Memory)
	}
	for _, member := range input {
		for _, file := range member.Files {
			if member.Kind == Kind {
				stored, largest = stored+file.Size, max(largest, 3*file.Size)
			}
		}
	}
	return workflow.Needs{Memory: max(largest, min(3*stored, batchMemory)), Seconds: float64(stored) / 500e6}
}

// readFiles returns a task for each of the member's files that holds edges, and lists it in all.
func (s spec) readFiles(job *workflow.Job, member workflow.Member, all *collect) (parts []*workflow.Work, err error) {
	wanted, err := ids.Species(job, s.Species, member)
	if err != nil {
		return nil, err
	}
	groups, indexes, err := geneMANIAGroups(job, member)
	if err != nil {
		return nil, err
	}
	lists := geneLists(member)
	for _, file := range member.Files {
		group, listed := groups[file.Name]
		isAside := prose.MatchString(file.Name) || file.Name == ids.SpeciesFile || slices.Contains(lists, file) || slices.Contains(indexes, file)
		if isAside && !member.Lone || geneid.IsProvidersTable(file.Name) || all.Exclude.matches(file.Name) || all.Exclude.matches(stem(file.Name)) {
			continue
		}
		step := parse{File: file, Archive: strings.HasSuffix(file.Name, ".zip"), Organism: wanted.BioGRID, IndexBase: s.IndexBase, Options: network.Options{
			Directed: s.Directed, Columns: s.Columns, Header: s.Header, SplitBy: *cmp.Or(s.SplitBy, new("")), MinWeight: s.MinWeight,
			MinScore: s.MinScore, IDType: all.IDType, Taxon: wanted.Taxon, SIF: isSIF(file.Name),
		}}
		if listed {
			step.Options.SplitBy, step.Options.Columns = "", nil
		} else if step.Genes, group, err = geneListOf(file, lists); err != nil {
			return nil, err
		}
		if s.SplitBy != nil {
			step.MinEdges = s.MinEdges // which saves storing thousands of tiny networks
		}
		size := ids.TextSize(file)
		all.Sources = append(all.Sources, source{Label: member.Label, File: file.Name, Evidence: group})
		parts = append(parts, &workflow.Work{Step: step, Needs: workflow.Needs{CPUs: 1 + int(min(1, size>>26)), Memory: size + 4<<20, Disk: size / 4, Seconds: float64(size) / 200e6}})
	}
	return parts, nil
}
