package network

import (
	"fmt"
	"strconv"
)

// An Index names the lines of a list, which Mashup's files refer to by number.
type Index struct {
	Names []string
	// Base is the first line's number, or -1 if it has yet to be found.
	Base int
}

// Resolve checks the numbers that a file uses, and finds the base from them if it can.
// Mashup counts from 1 and Gemini's copies from 0, under the same file names.
func (x *Index) Resolve(numbers []string) error {
	low, high := len(x.Names), -1
	for _, text := range numbers {
		number, err := strconv.Atoi(text)
		if err != nil {
			return fmt.Errorf("%q is not a line's number in the list beside it", text)
		}
		low, high = min(low, number), max(high, number)
	}
	switch {
	case x.Base >= 0 || len(numbers) == 0:
	case low == 0:
		x.Base = 0
	case high == len(x.Names):
		x.Base = 1
	default:
		return fmt.Errorf("its numbers, %d to %d of %d, could count from 0 or from 1; set index_base to 1 for Mashup's own files, or to 0 for Gemini's", low, high, len(x.Names))
	}
	if len(numbers) > 0 && (low < x.Base || high >= len(x.Names)+x.Base) {
		return fmt.Errorf("its numbers run from %d to %d, but the list beside it has %d lines counted from %d", low, high, len(x.Names), x.Base)
	}
	return nil
}

// Name returns the name for a number that Resolve has seen.
func (x *Index) Name(number string) string {
	at, _ := strconv.Atoi(number)
	return x.Names[at-x.Base]
}
