package kernel

import "github.com/pollux/pollux/stages/internal/linalg"

// A Size is what the cost of a model depends on.
type Size struct {
	Genes, Trained, Labels, Memberships, Dimensions int

	edges, largest int
	// meetings is about the number of pairs of genes that meet at a partner.
	meetings float64
}

// AddNetwork counts a network.
func (s *Size) AddNetwork(genes, edges int) {
	s.edges, s.largest = s.edges+edges, max(s.largest, edges)
	partners := min(maxPartners, 2*float64(edges)/float64(genes), denseShare*float64(genes)) // past that, the work grows no more
	s.meetings += float64(genes) * partners * partners
}

// Bytes is about the most memory that Fit and the predictions hold.
func (s Size) Bytes() int64 {
	genes, pool := int64(s.Genes), int64(poolSize(s.Genes, s.Trained, s.Trained, s.edges))
	window := min(pool, windowGenes)
	tuning := 14*window*window + 24*int64(s.edges)*pool/genes
	examples := 250 * min(7*samplePositives, genes*int64(s.Labels))
	blocks := 4 * 4 * blockGenes * (3*genes + 3*int64(s.Labels)) // on four threads
	fitting := linalg.SymmetricBytes(s.Genes) + linalg.SweepBytes(s.Genes) + examples + blocks
	return max(tuning, fitting) + 70*int64(s.largest) + 4*genes*int64(s.Dimensions)
}

// WideBytes is the most memory that Fit holds on a wide device.
func (s Size) WideBytes() int64 {
	window := int64(min(s.Trained, windowGenes) + 32)
	return max(16*window*window, linalg.SymmetricBytes(s.Genes)+2*linalg.SweepBytes(s.Genes))
}

// DenseSeconds is about the time of their dense algebra on one core.
func (s Size) DenseSeconds() float64 {
	genes, window := float64(s.Genes), float64(min(s.Trained, windowGenes))
	return (genes*genes*float64(s.Trained) + tuningSteps*5*window*window*window) / 170e9
}

// SparseSeconds is that of the rest, which the host does.
func (s Size) SparseSeconds() float64 {
	genes, window := float64(s.Genes), float64(min(s.Trained, windowGenes))
	passes := 1 + 2*tuningSteps*window*window/(genes*genes)
	return passes*(genes*genes*float64(s.Dimensions)/170e9+s.meetings/5e8) + float64(s.edges)/5e6 +
		genes*(float64(s.Memberships)/1.2e9+float64(s.Labels)/4e7) + min(1, genes*float64(s.Labels)/4e5)
}
