package vectors

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"codeberg.org/sbinet/npyio/npy"

	"github.com/pollux/pollux/stages/internal/linalg"
)

func readNPY(file io.Reader) (linalg.Matrix, error) {
	data, err := io.ReadAll(file)
	if err != nil {
		return linalg.Matrix{}, err
	}
	r, err := npy.NewReader(bytes.NewReader(data))
	if err != nil {
		return linalg.Matrix{}, err
	}
	shape, kind := r.Header.Descr.Shape, strings.Trim(r.Header.Descr.Type, `'"`)
	if len(shape) != 2 || min(shape[0], shape[1]) < 1 || float64(shape[0])*float64(shape[1])*4 > float64(len(data)) {
		return linalg.Matrix{}, fmt.Errorf("expected a whole matrix, and found the shape %v in %d bytes", shape, len(data))
	}
	m := linalg.Matrix{Rows: shape[0], Cols: shape[1], RowStep: shape[1], ColStep: 1}
	switch {
	case strings.HasSuffix(kind, "f4"):
		err = r.Read(&m.Data)
	case strings.HasSuffix(kind, "f8"):
		var wide []float64
		err = r.Read(&wide)
		for _, v := range wide {
			m.Data = append(m.Data, float32(v))
		}
	default:
		err = fmt.Errorf("the array is of the type %s; save it as float32 or float64", kind)
	}
	if err != nil {
		return m, err
	}
	if r.Header.Descr.Fortran {
		byColumn := linalg.Matrix{Rows: m.Rows, Cols: m.Cols, RowStep: 1, ColStep: m.Rows, Data: m.Data}
		m.Data = slices.Clone(m.Data)
		if m.Rows > 1 {
			m.CopyFrom(byColumn)
		}
	}
	if at := slices.IndexFunc(m.Data, func(v float32) bool { return !(math.Abs(float64(v)) <= math.MaxFloat32) }); at >= 0 {
		return m, fmt.Errorf("row %d has %g, which is not a finite number", at/m.Cols+1, m.Data[at])
	}
	return m, nil
}
