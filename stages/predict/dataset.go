package predict

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/pollux/pollux/stages/embeddings"
	"github.com/pollux/pollux/stages/ids"
	"github.com/pollux/pollux/stages/internal/geneid"
	"github.com/pollux/pollux/stages/internal/geneset"
	"github.com/pollux/pollux/stages/internal/kernel"
	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/network"
	"github.com/pollux/pollux/stages/internal/random"
	"github.com/pollux/pollux/stages/internal/table"
	"github.com/pollux/pollux/stages/networks"
	"github.com/pollux/pollux/workflow"
)

// A dataset has its genes in sorted order, so the order of the files' rows changes no fold.
type dataset struct {
	kernel.Data
	collection networks.Collection
	// vectorless are the genes that were given the mean vector.
	vectorless []string
	match      geneset.Match
	labelsOf   [][]int32
}

func (d *dataset) labels() int { return len(d.match.Sets) }

func (in Inputs) load(job *workflow.Job) (*dataset, error) {
	d, origin, err := in.loadGenes(job)
	if err != nil {
		return nil, err
	}
	sets, err := workflow.Parse(job, in.Labels, geneset.ReadGMT)
	if err != nil {
		return nil, err
	}
	known, err := ids.Load(job, in.IDs)
	if err != nil {
		return nil, err
	}
	if d.match, err = geneset.MatchGenes(sets, d.Genes, known); err != nil {
		return nil, fmt.Errorf("%s does not fit %s: %w", job.Origin(in.Labels), origin, err)
	}
	d.labelsOf = make([][]int32, len(d.Genes))
	for label, members := range d.match.Members {
		d.match.Sets[label].Genes = nil // the bulk of a large file
		for _, gene := range members {
			d.labelsOf[gene] = append(d.labelsOf[gene], int32(label))
		}
	}
	return d, nil
}

// loadGenes reads all but the labels, and says where the genes are from.
func (in Inputs) loadGenes(job *workflow.Job) (d *dataset, origin string, err error) {
	d, origin = &dataset{}, "the networks"
	if in.Networks != nil {
		if err := d.openNetworks(job, in.Networks[0]); err != nil {
			return nil, "", err
		}
	} else if !workflow.Given(in.Embedding) {
		return nil, "", errors.New("give the input networks, embedding or both")
	}
	var vectors table.Matrix
	if workflow.Given(in.Embedding) {
		origin = job.Origin(in.Embedding)
		if vectors, err = embeddings.Read(job, in.Embedding, in.GeneList); err != nil {
			return nil, "", err
		}
		if embeddings.IsJoint(vectors) && !workflow.Given(in.Genes) {
			return nil, "", fmt.Errorf("%s has two species, and the other one's genes would count as having no label; list one species' genes in the input genes", origin)
		}
		if err := checkOverlap(d.Genes, vectors.RowNames); err != nil {
			return nil, "", fmt.Errorf("the networks do not fit %s: %w", origin, err)
		}
		d.Genes = slices.Compact(slices.Sorted(slices.Values(slices.Concat(d.Genes, vectors.RowNames))))
	}
	if workflow.Given(in.Genes) {
		chosen, err := workflow.Parse(job, in.Genes, table.ReadList)
		if err != nil {
			return nil, "", err
		}
		slices.Sort(chosen)
		if err := checkOverlap(chosen, d.Genes); err != nil {
			return nil, "", fmt.Errorf("%s does not fit %s: %w", job.Origin(in.Genes), origin, err)
		}
		d.Genes = chosen
	}
	if workflow.Given(in.Embedding) {
		d.pickVectors(vectors)
	}
	return d, origin, nil
}

func checkOverlap(genes, among []string) error {
	known := geneset.Positions(among)
	lost := slices.DeleteFunc(slices.Clone(genes), func(gene string) bool {
		_, ok := known[gene]
		return ok
	})
	return geneid.CheckOverlap(len(genes)-len(lost), lost, among)
}

func (d *dataset) openNetworks(job *workflow.Job, artifact workflow.Member) (err error) {
	if d.collection, err = networks.Open(job, artifact); err != nil {
		return err
	}
	d.Networks, d.Edges = len(d.collection.Networks), d.collection.Totals().Edges
	d.Network = func(i int) (*network.Network, error) { return networks.Load(job, d.collection.Networks[i].File) }
	d.Genes, err = networks.ReadGenes(job, d.collection.Genes)
	return err
}

func (d *dataset) pickVectors(vectors table.Matrix) {
	all, rows := vectors.Values, geneset.Positions(vectors.RowNames)
	mean := all.ColumnSums()
	floats.Scale(1/float64(all.Rows), mean)
	d.Vectors = linalg.New(len(d.Genes), all.Cols)
	for i, gene := range d.Genes {
		if row, embedded := rows[gene]; embedded {
			copy(d.Vectors.Row(i), all.Row(int(row)))
			continue
		}
		d.vectorless = append(d.vectorless, gene)
		for j, v := range mean {
			d.Vectors.Set(i, j, float32(v))
		}
	}
}

// describe tells the user what became of the inputs' genes.
func (d *dataset) describe(job *workflow.Job) error {
	job.Note("of the labels, %s; %d labels were used on %d genes, and %d had none of them", d.match.Summary(), d.labels(), len(d.Genes), d.match.Unmatched)
	if d.vectorless != nil {
		job.Note("%d of the genes have no vector, and got the mean vector: %s", len(d.vectorless), table.Few(d.vectorless))
	}
	return job.Write(geneid.LostFile, func(w io.Writer) error { return geneid.WriteLost(w, d.match.Mapper) })
}

// split deals the genes into folds. Of the genes outside the test fold, a fifth is for the MLP's validation.
func (d *dataset) split(seed, folds, fold int) (train, valid, test []int) {
	order := random.Stream(seed, "folds", 0).Perm(len(d.Genes))
	from, to := fold*len(order)/folds, (fold+1)*len(order)/folds
	rest := slices.Concat(order[:from], order[to:])
	random.Stream(seed, "validation", fold).Shuffle(len(rest), func(i, j int) { rest[i], rest[j] = rest[j], rest[i] })
	fifth := (len(rest) + 4) / 5
	return rest[fifth:], rest[:fifth], order[from:to]
}
