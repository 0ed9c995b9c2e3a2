package predict

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/pollux/pollux/stages/embeddings"
	"github.com/pollux/pollux/stages/ids"
	"github.com/pollux/pollux/stages/internal/geneid"
	"github.com/pollux/pollux/stages/internal/geneset"
	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/mlp"
	"github.com/pollux/pollux/stages/internal/ontology"
	"github.com/pollux/pollux/stages/internal/random"
	"github.com/pollux/pollux/stages/internal/table"
	"github.com/pollux/pollux/workflow"
)

// A dataset has a sample for each gene, in sorted order, so the order of the files' rows changes no fold.
type dataset struct {
	mlp.Data
	genes []string
	match geneset.Match
	// vectorless are the genes that were given the mean vector.
	vectorless []string
	// aspects has each label's: bp, mf, cc, or nothing.
	aspects []string
}

func (in Inputs) load(job *workflow.Job) (*dataset, error) {
	embedding, labels, genes := in.Embedding, in.Labels, in.Genes
	vectors, err := embeddings.Read(job, embedding, in.GeneList)
	if err != nil {
		return nil, err
	}
	sets, err := workflow.Parse(job, labels, geneset.ReadGMT)
	if err != nil {
		return nil, err
	}
	d := &dataset{genes: slices.Clone(vectors.RowNames)}
	if workflow.Given(genes) {
		if d.genes, err = workflow.Parse(job, genes, table.ReadList); err != nil {
			return nil, err
		}
	}
	slices.Sort(d.genes)
	d.scale(vectors)
	if err := geneid.CheckOverlap(len(d.genes)-len(d.vectorless), d.vectorless, vectors.RowNames); err != nil {
		return nil, fmt.Errorf("%s does not fit %s: %w", job.Origin(genes), job.Origin(embedding), err)
	}
	known, err := ids.Load(job, in.IDs)
	if err != nil {
		return nil, err
	}
	if d.match, err = geneset.MatchGenes(sets, d.genes, known); err != nil {
		return nil, fmt.Errorf("%s does not fit %s: %w", job.Origin(labels), job.Origin(embedding), err)
	}
	d.Labels, d.LabelsOf = len(d.match.Sets), make([][]int32, len(d.genes))
	for label, members := range d.match.Members {
		for _, gene := range members {
			d.LabelsOf[gene] = append(d.LabelsOf[gene], int32(label))
		}
	}
	return d, d.findAspects(job, in.Terms)
}

// findAspects goes by the table of terms, or else by MSigDB's names: GOBP_...
func (d *dataset) findAspects(job *workflow.Job, terms workflow.File) (err error) {
	namespaces := map[string]string{}
	if workflow.Given(terms) {
		err = job.Read(terms, func(name string, r io.Reader) error {
			return table.ReadColumns(name, r, []string{"set", "namespace"}, func(_ *table.Reader, fields []string) error {
				namespaces[fields[0]] = fields[1]
				return nil
			})
		})
	}
	for _, set := range d.match.Sets {
		if prefix, _, _ := strings.Cut(set.Name, "_"); len(prefix) == 4 && strings.HasPrefix(prefix, "GO") {
			namespaces[set.Name] = prefix[2:]
		}
		d.aspects = append(d.aspects, ontology.Aspect(namespaces[set.Name]))
	}
	return err
}

// scale makes the features: each dimension scaled to [0, 1], or 0 if it is constant.
func (d *dataset) scale(vectors table.Matrix) {
	all := vectors.Values
	low, high, mean := slices.Repeat([]float64{math.Inf(1)}, all.Cols), slices.Repeat([]float64{math.Inf(-1)}, all.Cols), make([]float64, all.Cols)
	for i := range all.Rows {
		for j, v := range all.Row(i) {
			low[j], high[j], mean[j] = min(low[j], float64(v)), max(high[j], float64(v)), mean[j]+float64(v)/float64(all.Rows)
		}
	}
	d.Features = linalg.New(len(d.genes), all.Cols)
	rows := geneset.Positions(vectors.RowNames)
	for i, gene := range d.genes {
		row, embedded := rows[gene]
		if !embedded {
			d.vectorless = append(d.vectorless, gene)
		}
		for j, v := range mean {
			if embedded {
				v = float64(all.At(int(row), j))
			}
			if high[j] > low[j] {
				d.Features.Set(i, j, float32((v-low[j])/(high[j]-low[j])))
			}
		}
	}
}

// split deals the genes into folds. Of the genes outside the test fold, a fifth is for validation.
func (d *dataset) split(seed, folds, fold int) (train, valid, test []int) {
	order := random.Stream(seed, "folds", 0).Perm(len(d.genes))
	from, to := fold*len(order)/folds, (fold+1)*len(order)/folds
	rest := slices.Concat(order[:from], order[to:])
	random.Stream(seed, "validation", fold).Shuffle(len(rest), func(i, j int) { rest[i], rest[j] = rest[j], rest[i] })
	fifth := (len(rest) + 4) / 5
	return rest[fifth:], rest[:fifth], order[from:to]
}
