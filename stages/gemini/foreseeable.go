package gemini

// Every stand-in here has the collection's own genes and networks, and no Split judges a computed number.

func (rwr) Foreseeable()        {}
func (pooling) Foreseeable()    {}
func (clustering) Foreseeable() {}
func (mixup) Foreseeable()      {}
func (embedding) Foreseeable()  {}
func (average) Foreseeable()    {}
