// Package vectors reads embeddings as people have them.
package vectors

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"codeberg.org/sbinet/npyio/npy"

	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/table"
)

// Read reads a table or word2vec text with a gene on each row or, given the rows' genes, a bare matrix as text or .npy.
func Read(name string, file io.Reader, genes []string) (m table.Matrix, err error) {
	buffered := bufio.NewReader(file)
	magic, _ := buffered.Peek(len(npy.Magic))
	switch isNPY := bytes.Equal(magic, npy.Magic[:]); {
	case isNPY && genes == nil:
		return m, fmt.Errorf("%s has no gene names; give the list of its rows' genes in the input genelist", name)
	case isNPY:
		if m.Values, err = readNPY(buffered); err != nil {
			err = fmt.Errorf("%s: %w", name, err)
		}
	case genes != nil:
		m.Values, err = table.Read(name, buffered, readBare)
	default:
		return table.Read(name, buffered, readNamed)
	}
	if err != nil {
		return m, err
	}
	m.RowNames = genes
	if m.Values.Rows != len(genes) {
		return m, fmt.Errorf("%s has %d rows, but the gene list has %d genes", name, m.Values.Rows, len(genes))
	}
	if isFirstColumn(m.Values, func(row int) string { return genes[row] }) || countsUp(m.Values.Rows, func(row int) string { return cellText(m.Values, row) }) {
		return m, fmt.Errorf("the first column of %s has ids or row numbers, and with genelist all must be dimensions; leave out the one or the other", name)
	}
	rows := map[string]int{}
	for i, gene := range genes {
		if rows[gene] > 0 {
			return m, fmt.Errorf("%s: the gene list has %q twice, for rows %d and %d", name, gene, rows[gene], i+1)
		}
		rows[gene] = i + 1
	}
	return m, nil
}

func cellText(m linalg.Matrix, row int) string {
	return strconv.FormatFloat(float64(m.At(row, 0)), 'f', -1, 32)
}

// isFirstColumn allows for ids too long for float32.
func isFirstColumn(m linalg.Matrix, id func(row int) string) bool {
	for row := range m.Rows {
		if v, err := strconv.ParseFloat(id(row), 32); err != nil || float32(v) != m.At(row, 0) {
			return false
		}
	}
	return true
}

// countsUp reports whether there are many texts, and they are the row numbers from 0 or 1.
func countsUp(rows int, text func(row int) string) bool {
	first := 0
	if rows > 0 && text(0) == "1" {
		first = 1
	}
	for row := range rows {
		if text(row) != strconv.Itoa(first+row) {
			return false
		}
	}
	return rows >= 10
}

func readNamed(r *table.Reader) (table.Matrix, error) {
	promised := 0
	if len(r.Ahead) > 1 && r.Ahead[0].Width() == 2 && r.Ahead[0].Fields[1] == strconv.Itoa(r.Ahead[1].Width()-1) { // word2vec's first line
		promised, _ = strconv.Atoi(r.Ahead[0].Fields[0])
		if promised > 0 {
			r.Next()
		}
	}
	if !slices.ContainsFunc(r.Ahead, func(row table.Row) bool { return !table.IsNumber(row.Fields[0]) }) &&
		slices.ContainsFunc(r.Ahead, func(row table.Row) bool { return strings.Contains(strings.TrimSuffix(row.Fields[0], ".0"), ".") }) {
		return table.Matrix{}, r.ErrorAt(r.Ahead[0].Line, "the rows start with numbers, not genes; give the list of their genes in the input genelist")
	}
	m, err := r.Matrix(linalg.Serial)
	if err == nil && promised > 0 && promised != len(m.RowNames) {
		err = r.Errorf("the file has %d vectors, but its first line says %d; is it cut short?", len(m.RowNames), promised)
	}
	if err == nil && promised == 0 && countsUp(len(m.RowNames), func(row int) string { return m.RowNames[row] }) {
		err = fmt.Errorf("%s: the rows start with their numbers, not with genes; put the genes there, or remove that column and give them in the input genelist", r.Name())
	}
	return m, err
}

func readBare(r *table.Reader) (m linalg.Matrix, err error) {
	for m.ColStep = 1; err == nil && r.Next(); m.Rows++ {
		if m.Rows == 0 {
			m.Cols, m.RowStep = r.Width(), r.Width()
		} else if r.Width() != m.Cols {
			return m, r.Errorf("the row has %d numbers, and the first has %d", r.Width(), m.Cols)
		}
		m.Data, err = r.AppendNumbers(m.Data, r.Fields[:m.Cols])
	}
	return m, err
}
