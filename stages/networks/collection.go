package networks

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strconv"

	"github.com/pollux/pollux/stages/internal/network"
	"github.com/pollux/pollux/stages/internal/table"
	"github.com/pollux/pollux/workflow"
)

// Kind is the kind of artifact that holds a Collection.
const Kind = "networks"

// The internal files of a collection, besides one for each network.
const indexFile, genesFile = "networks.json", "genes.json"

// Results are the files of a collection that are for people.
var Results = []workflow.Result{
	{Name: "networks.tsv", Help: "one row a network: its name, kind of evidence, genes and edges"},
	{Name: "genes.txt", Help: "every gene of any network, sorted"},
}

// An Entry describes a stored network.
type Entry struct {
	Name     string `json:"name"`
	Evidence string `json:"evidence"`
	Genes    int    `json:"genes"`
	Edges    int    `json:"edges"`
	Directed bool   `json:"directed"`
	// File is self-contained, so it is the same in every collection.
	File workflow.File `json:"file"`
}

// A Collection is networks, sorted by name, on the union of their genes.
type Collection struct {
	Networks []Entry `json:"networks"`
	// Genes is for ReadGenes, and Size is how many they are.
	Genes workflow.File `json:"-"`
	Size  int           `json:"genes"`
}

// Open reads the index of an artifact that holds a collection.
func Open(job *workflow.Job, artifact workflow.Member) (Collection, error) {
	c, err := workflow.ReadJSON[Collection](job, artifact.File(indexFile))
	c.Genes = artifact.File(genesFile)
	return c, err
}

// ReadGenes reads a collection's sorted genes.
func ReadGenes(job *workflow.Job, genes workflow.File) ([]string, error) {
	return workflow.ReadJSON[[]string](job, genes)
}

// OpenWithGenes is Open, and then ReadGenes.
func OpenWithGenes(job *workflow.Job, artifact workflow.Member) (c Collection, genes []string, err error) {
	if c, err = Open(job, artifact); err == nil {
		genes, err = ReadGenes(job, c.Genes)
	}
	return c, genes, err
}

// Load reads a stored network.
func Load(job *workflow.Job, file workflow.File) (*network.Network, error) {
	return workflow.Parse(job, file, func(_ string, r io.Reader) (*network.Network, error) { return network.Decode(r, file.Size) })
}

// Store adds a network to the job's result, as the given number of that job's.
func Store(job *workflow.Job, number int, name, evidence string, net *network.Network) (Entry, error) {
	entry := Entry{Name: name, Evidence: evidence, Genes: len(net.Genes), Edges: len(net.Edges), Directed: net.Directed}
	var err error
	entry.File, err = job.Store(networkFile(number), net.Write)
	return entry, err
}

func networkFile(number int) string { return fmt.Sprintf("networks/%06d.bin", number) }

// Save makes the job's result a collection of the entries, which have the given genes between them.
func Save(job *workflow.Job, entries []Entry, union map[string]bool) (Collection, error) {
	if len(union) > network.MaxGenes {
		return Collection{}, fmt.Errorf("the networks have more than the limit of %d genes; are the right columns being read?", network.MaxGenes)
	}
	for i, entry := range entries {
		entries[i].File.Name = networkFile(i)
		if err := job.Keep(entries[i].File.Name, entry.File); err != nil {
			return Collection{}, err
		}
	}
	c, genes := Collection{Networks: entries, Size: len(union)}, slices.Sorted(maps.Keys(union))
	return c, errors.Join(
		workflow.WriteJSON(job, indexFile, c),
		workflow.WriteJSON(job, genesFile, genes),
		job.Write("genes.txt", func(w io.Writer) error { return table.WriteList(w, genes) }),
		job.Write("networks.tsv", c.writeIndex),
	)
}

func (c Collection) writeIndex(out io.Writer) error {
	w := table.NewWriter(out, "network", "evidence", "genes", "edges", "directed")
	for _, e := range c.Networks {
		w.Text(e.Name, e.Evidence).Int(e.Genes).Int(e.Edges).Text(strconv.FormatBool(e.Directed)).EndRow()
	}
	return w.Flush()
}

// Names returns the networks' names.
func (c Collection) Names() (names []string) {
	for _, e := range c.Networks {
		names = append(names, e.Name)
	}
	return names
}

// PassOn adds an artifact's collection to the job's result, without the results for people.
func PassOn(job *workflow.Job, artifact workflow.Member) error {
	for _, file := range artifact.Files {
		if file.Name == indexFile || file.Name == genesFile || path.Ext(file.Name) == ".bin" {
			if err := job.Keep(file.Name, file); err != nil {
				return err
			}
		}
	}
	return nil
}

// Totals are a collection's metrics.
type Totals struct {
	Networks int `json:"networks"`
	Genes    int `json:"genes"`
	Edges    int `json:"edges"`
}

// Totals counts the collection.
func (c Collection) Totals() Totals {
	totals := Totals{Networks: len(c.Networks), Genes: c.Size}
	for _, e := range c.Networks {
		totals.Edges += e.Edges
	}
	return totals
}
