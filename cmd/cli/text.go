package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"
)

// Users' text must not reach a terminal as escape sequences.
var control = regexp.MustCompile(`[\x00-\x08\x0b-\x1f\x7f]`)

func printable(text string) string { return control.ReplaceAllString(text, "\uFFFD") }

// columns writes text whose tabs make columns.
func columns(out io.Writer, text func(w io.Writer)) error {
	var aligned, trimmed bytes.Buffer
	w := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	text(w)
	_ = w.Flush() // into memory
	for line := range strings.Lines(printable(aligned.String())) {
		trimmed.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	_, err := trimmed.WriteTo(out)
	return err
}

func duration(seconds float64) string {
	if seconds < 60 {
		return fmt.Sprintf("%.2fs", seconds)
	}
	return time.Duration(seconds * float64(time.Second)).Round(time.Second).String()
}

func number(v float64) string {
	if v == math.Trunc(v) && math.Abs(v) < 1e15 || math.Abs(v) >= 1e4 && math.Abs(v) < 1e15 {
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	return strconv.FormatFloat(v, 'g', 4, 64)
}

func size(bytes int64) string { return humanize.Bytes(uint64(bytes)) }

func roughTime(seconds float64) string {
	switch {
	case seconds < 1:
		return "<1 s"
	case seconds < 100:
		return fmt.Sprintf("%.0f s", seconds)
	case seconds < 6000:
		return fmt.Sprintf("%.0f min", seconds/60)
	}
	return fmt.Sprintf("%.1f h", seconds/3600)
}

func roughBytes(bytes int64) string {
	if bytes == 0 {
		return "?"
	}
	return size(bytes)
}

// show prints a result: as JSON if that was asked, or else as text whose tabs make columns.
func show[T any](a *app, result T, text func(w io.Writer)) error {
	if a.json {
		encoder := json.NewEncoder(a.stdout)
		encoder.SetIndent("", " ")
		return failed(encoder.Encode(result))
	}
	return failed(columns(a.stdout, text))
}
