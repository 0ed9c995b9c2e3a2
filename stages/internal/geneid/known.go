package geneid

// MayMap is false for most ids that a Mapper onto a list would lose. Unlike Map it
// remembers nothing, which suits a large file that is mostly about other genes.
func (m *Mapper) MayMap(id string) bool {
	plain := Plain(id)
	_, own := m.own(plain)
	return own || m.table.uses[plain] != nil
}
