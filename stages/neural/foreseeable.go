package neural

// Each embeds every gene of the collection, as its stand-in does. ETNA's stand-in lacks the species' prefixes.

func (single) Foreseeable()      {}
func (integration) Foreseeable() {}
