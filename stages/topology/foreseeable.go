package topology

// Each embeds every gene of the collection, as its stand-in does.

func (netMF) Foreseeable()         {}
func (walkEmbedding) Foreseeable() {}
