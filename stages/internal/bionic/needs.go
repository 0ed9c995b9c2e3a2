package bionic

// A Size is of one network.
type Size struct{ Genes, Edges int }

// Bytes is the memory of a Model of the networks, which have so many genes between them.
func (s Settings) Bytes(genes int, networks []Size) int64 {
	width, dim, batch := int64(s.width()), int64(s.Dim), int64(min(s.Batch, genes))
	total := s.StateBytes(networks) + 4*int64(genes)*(2*width+2*dim) + 4*batch*(10*width+2*dim)
	for _, net := range networks {
		n := int64(net.Genes)
		activations := n*(3*width+2*int64(s.operatorRows())) + min(n, batch)*dim
		arcs := (n + 2*int64(net.Edges)) * (6 + 4*int64(s.Heads)) // in the graph, and in both hops of Embed
		total += 4 * (activations + arcs + int64(genes))
	}
	return total
}

// StateBytes is the size of such a model's State.
func (s Settings) StateBytes(networks []Size) int64 {
	rows := int64(s.Dim)
	for _, net := range networks {
		rows += int64(net.Genes + 2*s.width())
	}
	return 12 * rows * int64(s.width())
}

// Seconds is about the time of its epoch on one core.
func (s Settings) Seconds(genes int, networks []Size) float64 {
	steps, width, dim := float64((genes+s.Batch-1)/s.Batch), float64(s.width()), float64(s.Dim)
	flops := 6 * float64(genes) * width * dim
	for _, net := range networks {
		n, fan := float64(net.Genes), float64(1+s.Neighbours)
		spoken := 0.6 * n / steps
		flops += 6*steps*(min(0.6*n, spoken*fan)+min(0.8*n, spoken*fan*fan))*width*width + 4*n*dim*min(dim, n/steps)
	}
	// However small a network is, each step visits its encoder, and each gene is looked up in it.
	visits := float64(len(networks)) * (steps*150e-6 + float64(genes)*15e-9)
	return flops/150e9 + steps*float64(s.StateBytes(networks))/10e9 + visits
}

// EmbedSeconds is about the time of Embed, which goes along every arc twice.
func (s Settings) EmbedSeconds(networks []Size) (seconds float64) {
	for _, net := range networks {
		seconds += 4 * float64(net.Edges) * float64(s.Heads) * float64(s.HeadSize+100) / 5e9
	}
	return seconds
}
