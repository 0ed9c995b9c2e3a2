package nn

import (
	"encoding/binary"
	"io"
	"iter"
)

// A Pass is a run through some samples. An epoch of a model is one or more of them.
type Pass struct {
	Steps int
	// Run yields each step's loss. What it draws depends on the epoch alone, so training can resume from a State.
	Run func(epoch int) iter.Seq[float64]
}

// A State is all that training changes, as pointers to numbers and slices of them.
type State []any

// Save writes the numbers.
func (s State) Save(w io.Writer) error {
	for _, part := range s {
		if err := binary.Write(w, binary.LittleEndian, part); err != nil {
			return err
		}
	}
	return nil
}

// Restore overwrites the numbers with those that Save wrote for a model of the same shape.
func (s State) Restore(r io.Reader) error {
	for _, part := range s {
		if err := binary.Read(r, binary.LittleEndian, part); err != nil {
			return err
		}
	}
	return nil
}
