// Package kernel predicts genes' labels by kernel ridge regression.
//
// The kernel is a weighted sum of terms from networks and an embedding, and the ridge is 1.
// Every choice rests on leave-one-out scores of the training genes, which come with the
// kernel's inverse: the terms' weights, and a second stage that makes probabilities.
package kernel

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/network"
)

// Data is what is known of all genes, apart from their labels. It has vectors, networks or both.
type Data struct {
	Genes []string
	// Vectors has a row for each gene, or none.
	Vectors linalg.Matrix
	// Networks may have other genes too. They are read one at a time, and twice; Edges is their total.
	Networks, Edges int
	Network         func(i int) (*network.Network, error)
}

// Training is the genes to learn from. No other gene's labels reach the model.
type Training struct {
	Genes []int
	// LabelsOf has the labels, below Labels, of each of Genes.
	LabelsOf [][]int32
	Labels   int
}

// A Model gives a probability for every gene and label. For a training gene, it leaves out that gene's own labels.
type Model struct {
	// Shares are the networks' parts of the kernel's trace, and then the embedding's.
	Shares []float64

	// Inside, a gene is its place in order: the labelled training genes, the other training genes, then the rest.
	order             []int
	labelled, trained int
	labelsOf, members [][]int32
	memberships       int
	// swept is the kernel after linalg's Sweep of the training genes, and diagonal is from before.
	swept    *linalg.Symmetric
	diagonal []float32
	// A probability is that of the gene having any label, times that of such a gene having this one.
	// The first is one event for all of a gene's pairs, and so is learned from one example for each gene.
	hasAny, hasThis calibration
}

// Fit makes a model, and reports its progress from 0 to 1. The device does the dense algebra.
func Fit(dev linalg.Device, rng *rand.Rand, data Data, training Training, progress func(float64)) (*Model, error) {
	m := arrange(rng, len(data.Genes), training)
	terms := newTerms(data, m.order)
	weights, err := m.tune(dev, terms, func(done float64) { progress(0.5 * done) })
	if err != nil {
		return nil, err
	}
	if err := m.regress(dev, terms, weights); err != nil {
		return nil, err
	}
	progress(0.8)
	return m, m.calibrate(dev.Host().Loop, rng.Uint64())
}

func (m *Model) regress(dev linalg.Device, t terms, weights [][]float64) (err error) {
	m.swept = linalg.NewSymmetric(len(m.order))
	if m.Shares, err = t.fill(dev.Host().Loop, m.swept, weights); err != nil {
		return err
	}
	for i := range m.order {
		m.diagonal = append(m.diagonal, m.swept.Row(i)[i])
	}
	return m.swept.Sweep(dev, m.trained)
}

func arrange(rng *rand.Rand, genes int, t Training) *Model {
	m := &Model{trained: len(t.Genes), members: make([][]int32, t.Labels)}
	shuffled, placed := rng.Perm(len(t.Genes)), make([]bool, genes)
	slices.SortStableFunc(shuffled, func(a, b int) int { return cmp.Compare(min(1, len(t.LabelsOf[b])), min(1, len(t.LabelsOf[a]))) })
	for place, i := range shuffled {
		m.order, m.labelsOf, placed[t.Genes[i]] = append(m.order, t.Genes[i]), append(m.labelsOf, t.LabelsOf[i]), true
		m.memberships += len(t.LabelsOf[i])
		for _, label := range t.LabelsOf[i] {
			m.members[label], m.labelled = append(m.members[label], int32(place)), place+1
		}
	}
	for gene, done := range placed {
		if !done {
			m.order = append(m.order, gene)
		}
	}
	return m
}

// Training visits the training genes' predictions, in blocks and perhaps several at once.
func (m *Model) Training(loop linalg.Loop, visit func(*Block)) error {
	return m.predict(loop, 0, m.trained, visit)
}

// Others is Training for the remaining genes. Each block is a stretch of them in ascending order.
func (m *Model) Others(loop linalg.Loop, visit func(*Block)) error {
	return m.predict(loop, m.trained, len(m.order), visit)
}

func (m *Model) predict(loop linalg.Loop, from, to int, visit func(*Block)) error {
	return m.eachBlock(loop, from, to, func(b *Block) {
		hasAny := make([]float32, len(b.Genes))
		m.hasAny.apply(hasAny, b.geneEvidence(), b.spare)
		andAny := jointWith(hasAny)
		for label := range m.members {
			// A label's evidence is the last to need its scores, so the logits take their place.
			logits := b.Logits.Row(label)
			m.hasThis.apply(logits, b.evidenceFor(label), b.spare)
			andAny(logits)
			b.setUnseen(logits, label)
		}
		visit(b)
	})
}
