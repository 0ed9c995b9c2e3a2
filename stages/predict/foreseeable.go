package predict

// Splitting judges an embedding by its genes, never by its numbers.

func (spec) Foreseeable()     {}
func (annotate) Foreseeable() {}
