package diffusion

import (
	"iter"
	"slices"

	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/simd"
)

// batchCols is the most columns of S that are held at once.
const batchCols = 4096

// A Part is one network's share of a mixture.
type Part struct {
	Walk      *Walk
	Positions []int32 // of the network's genes in the collection
	Share     float64
}

// A mixture lays one or two walks over the collection's genes.
type mixture struct {
	parts []Part
	local [][]int32 // for each part, each gene's position in the network, or -1
	rowOf []int32   // each gene's row in the current batch
}

func newMixture(n int, parts []Part) *mixture {
	m := &mixture{parts: parts, rowOf: make([]int32, n)}
	for _, part := range parts {
		local := slices.Repeat([]int32{-1}, n)
		for i, gene := range part.Positions {
			local[gene] = int32(i)
		}
		m.local = append(m.local, local)
	}
	return m
}

// A blockPair has a gene's component in each part, or nil. Its column of R is zero outside them.
type blockPair [2]*block

func (m *mixture) blocks(gene int32) (pair blockPair) {
	for p, part := range m.parts {
		if local := m.local[p][gene]; local >= 0 {
			pair[p] = part.Walk.blockOf[local]
		}
	}
	return pair
}

// A group is the genes that share a blockPair.
type group struct {
	blocks  blockPair
	columns []int32
	order   [4]int
}

// groups puts those of one large component together, the ones that add the fewest other rows first.
func (m *mixture) groups() []*group {
	var groups []*group
	byBlocks := map[blockPair]*group{}
	for gene := range int32(len(m.rowOf)) {
		pair := m.blocks(gene)
		if pair == (blockPair{}) {
			continue
		}
		g := byBlocks[pair]
		if g == nil {
			g = &group{blocks: pair}
			larger := 0
			if pair[1].size() > pair[0].size() {
				larger = 1
			}
			g.order = [4]int{-pair[larger].size(), larger, int(pair[larger].genes[0]), pair[1-larger].size()}
			byBlocks[pair], groups = g, append(groups, g)
		}
		g.columns = append(g.columns, gene)
	}
	slices.SortStableFunc(groups, func(a, b *group) int { return slices.Compare(a.order[:], b.order[:]) })
	return groups
}

func (b *block) size() int {
	if b == nil {
		return 0
	}
	return len(b.genes)
}

// A batch is some columns of R, and the rows, ascending, outside which they are zero.
type batch struct{ columns, rows []int32 }

// batchCost is in multiply-adds. Adding the result into G costs as much as 128
// more columns would, and a batch has some cost however small it is.
func batchCost(rows, columns int) int { return rows*rows*(columns+128) + 1<<18 }

// batches covers the columns of the parts' genes, joining groups wherever one
// product over both is cheaper than two. It sets rowOf for each batch in turn.
func (m *mixture) batches() iter.Seq[batch] {
	return func(yield func(batch) bool) {
		groups := m.groups()
		// in[gene] and joined[block] hold the number of the last batch to have them.
		in, joined := make([]int, len(m.rowOf)), map[*block]int{}
		for number := 1; len(groups) > 0; number++ {
			var b batch
			for ; len(groups) > 0; groups = groups[1:] {
				g, before := groups[0], len(b.rows)
				for p, block := range g.blocks {
					if block == nil || joined[block] == number {
						continue
					}
					joined[block] = number
					for _, local := range block.genes {
						if gene := m.parts[p].Positions[local]; in[gene] != number {
							in[gene], b.rows = number, append(b.rows, gene)
						}
					}
				}
				apart := batchCost(before, len(b.columns)) + batchCost(min(len(b.rows), g.blocks[0].size()+g.blocks[1].size()), len(g.columns))
				if before > 0 && apart < batchCost(len(b.rows), len(b.columns)+len(g.columns)) {
					b.rows = b.rows[:before]
					break
				}
				b.columns = append(b.columns, g.columns...)
			}
			slices.Sort(b.rows)
			for row, gene := range b.rows {
				m.rowOf[gene] = int32(row)
			}
			pieces := (len(b.columns) + batchCols - 1) / batchCols
			for columns := range slices.Chunk(b.columns, linalg.RoundUp((len(b.columns)+pieces-1)/pieces, simd.PanelCols)) {
				if !yield(batch{columns, b.rows}) {
					return
				}
			}
		}
	}
}

// addColumns adds n times the given columns of R to out, which has the current batch's rows.
func (m *mixture) addColumns(dev linalg.Device, out linalg.Matrix, columns []int32) {
	for p, part := range m.parts {
		scale, local := float32(part.Share*float64(len(m.rowOf))), make([]int32, len(columns))
		var absent []linalg.Entry
		for j, gene := range columns {
			local[j] = m.local[p][gene]
			if local[j] < 0 {
				absent = append(absent, linalg.Entry{Row: m.rowOf[gene], Col: int32(j), Value: scale})
			}
		}
		dev.AddAt(out, absent)
		part.Walk.addColumns(out, local, func(gene int32) int32 { return m.rowOf[part.Positions[gene]] }, scale)
	}
}
