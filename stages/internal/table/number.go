package table

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var maybeThousands = regexp.MustCompile(`^[-+]?[1-9]\d{0,2},\d{3}$`)

// Number parses a finite number of the current row, with a decimal point or comma.
func (r *Reader) Number(text string) (float64, error) {
	if v, ok := plainDecimal(text); ok {
		return v, nil
	}
	v, ok := parseNumber(text)
	if !ok {
		return 0, r.Errorf("%q is not a finite number", text)
	}
	if r.delimiter != ';' && strings.IndexByte(text, ',') >= 0 && maybeThousands.MatchString(text) {
		return 0, r.Errorf("the comma in %q could mark decimals or thousands; save the file with decimal points and no grouping", text)
	}
	return v, nil
}

// AppendNumbers appends fields of the current row, which must be within float32's range.
func (r *Reader) AppendNumbers(values []float32, fields []string) ([]float32, error) {
	if len(values)+len(fields) > cap(values) {
		values = slices.Grow(values, len(values)+len(fields)) // append alone would copy a large table five times
	}
	for _, text := range fields {
		v, err := r.Number(text)
		if err != nil {
			return nil, err
		}
		if math.Abs(v) > math.MaxFloat32 {
			return nil, r.Errorf("%s is too large", text)
		}
		values = append(values, float32(v))
	}
	return values, nil
}

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// plainDecimal parses the likes of -0.25 in a quarter of ParseFloat's time. Up to 15 digits and
// a power of ten are both exact, so their quotient is the same correctly rounded number.
func plainDecimal(text string) (float64, bool) {
	sign, digits, point := 1.0, 0, -1
	if len(text) > 1 && text[0] == '-' {
		sign, text = -1, text[1:]
	}
	if len(text) == 0 || len(text) >= len(powersOfTen) {
		return 0, false
	}
	for i := range len(text) {
		if digit := text[i] - '0'; digit <= 9 {
			digits = 10*digits + int(digit)
		} else if text[i] == '.' && point < 0 && i > 0 {
			point = i
		} else {
			return 0, false
		}
	}
	if point < 0 {
		return sign * float64(digits), true
	}
	return sign * float64(digits) / powersOfTen[len(text)-1-point], true
}

// IsNumber reports whether text is a finite number.
func IsNumber(text string) bool {
	_, ok := parseNumber(text)
	return ok
}

var localSigns = strings.NewReplacer(",", ".", "−", "-")

func parseNumber(text string) (float64, bool) {
	v, err := strconv.ParseFloat(text, 64)
	if err != nil {
		v, err = strconv.ParseFloat(localSigns.Replace(text), 64)
	}
	return v, err == nil && !math.IsNaN(v) && !math.IsInf(v, 0)
}

// IsMissing reports whether text is one of the usual ways to leave a number out.
func IsMissing(text string) bool {
	return text == "" || text == "-" || text == "NA" || text == "N/A" || text == "#N/A" || strings.EqualFold(text, "nan")
}
