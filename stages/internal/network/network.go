// Package network holds weighted gene networks: building them, reading the
// providers' files and edge lists, and the binary form in which they are stored.
package network

import (
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"strings"
	"unsafe"
)

// An Edge joins two positions in a network's Genes.
type Edge struct {
	From, To int32
	Weight   float32
}

// A Network is in canonical form: Genes are sorted and each has an edge; Edges
// are sorted, distinct, positive and without loops; and From < To unless Directed.
type Network struct {
	Genes    []string
	Edges    []Edge
	Directed bool
}

// EachArc visits each edge, and if the network is undirected, its reverse.
func (n *Network) EachArc(visit func(from, to int32, weight float32)) {
	for _, e := range n.Edges {
		visit(e.From, e.To, e.Weight)
		if !n.Directed {
			visit(e.To, e.From, e.Weight)
		}
	}
}

// Positions returns where each of the network's genes stands in all, a sorted list that has them.
func (n *Network) Positions(all []string) []int32 {
	positions, from := make([]int32, len(n.Genes)), 0
	for i, gene := range n.Genes {
		skipped, _ := slices.BinarySearch(all[from:], gene)
		from += skipped
		positions[i] = int32(from)
	}
	return positions
}

// The stored form is this header, the genes with a line feed after each, and the edges.
type header struct {
	Magic            [7]byte
	Directed         bool
	GeneBytes, Edges uint64
}

var magic = [7]byte{'p', 'x', 'n', 'e', 't', '/', '1'}

// edgeBytes views edges as their bytes, which are little-endian on every supported processor.
func edgeBytes(edges []Edge) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(edges))), len(edges)*int(unsafe.Sizeof(Edge{})))
}

// Write writes the stored form.
func (n *Network) Write(w io.Writer) error {
	var genes []byte
	for _, gene := range n.Genes {
		genes = append(append(genes, gene...), '\n')
	}
	if err := binary.Write(w, binary.LittleEndian, header{magic, n.Directed, uint64(len(genes)), uint64(len(n.Edges))}); err != nil {
		return err
	}
	if _, err := w.Write(genes); err != nil {
		return err
	}
	_, err := w.Write(edgeBytes(n.Edges))
	return err
}

var errNotStored = errors.New("not a stored network")

// Decode reads the stored form, which is size bytes long.
func Decode(r io.Reader, size int64) (*Network, error) {
	var h header
	if err := binary.Read(r, binary.LittleEndian, &h); err != nil {
		return nil, err
	}
	if h.Magic != magic || h.GeneBytes > uint64(size) || h.Edges > uint64(size)/uint64(unsafe.Sizeof(Edge{})) {
		return nil, errNotStored
	}
	genes, net := make([]byte, h.GeneBytes), &Network{Edges: make([]Edge, h.Edges), Directed: h.Directed}
	if _, err := io.ReadFull(r, genes); err != nil {
		return nil, err
	}
	net.Genes = strings.Split(string(genes), "\n")
	net.Genes = net.Genes[:len(net.Genes)-1]
	_, err := io.ReadFull(r, edgeBytes(net.Edges))
	return net, err
}
