// Package random gives each use of a seed a stream of its own.
package random

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
)

// Stream returns the numbers for one item of one purpose, whatever else is drawn,
// and in whatever order. Stages often share a seed: without the purpose, the folds
// would be dealt by the very shuffle that made the simulated modules.
func Stream(seed int, purpose string, item int) *rand.Rand {
	state := sha256.Sum256(fmt.Appendf(nil, "%d %d %s", seed, item, purpose))
	return rand.New(rand.NewPCG(binary.LittleEndian.Uint64(state[:]), binary.LittleEndian.Uint64(state[8:])))
}
