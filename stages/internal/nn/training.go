package nn

import (
	"encoding/binary"
	"io"
	"iter"
	"slices"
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
func (s State) Save(w io.Writer) (err error) {
	var buffer []byte // binary.Write would leave a copy of the whole model to the collector
	for _, part := range s {
		if buffer, err = binary.Append(buffer[:0], binary.LittleEndian, part); err != nil {
			return err
		}
		if _, err := w.Write(buffer); err != nil {
			return err
		}
	}
	return nil
}

// Restore overwrites the numbers with those that Save wrote for a model of the same shape.
func (s State) Restore(r io.Reader) error {
	var buffer []byte
	for _, part := range s {
		size := binary.Size(part)
		buffer = slices.Grow(buffer[:0], size)[:size]
		if _, err := io.ReadFull(r, buffer); err != nil {
			return err
		}
		if _, err := binary.Decode(buffer, binary.LittleEndian, part); err != nil {
			return err
		}
	}
	return nil
}
