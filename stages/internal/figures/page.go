package figures

import (
	_ "embed" // for the page
	"html/template"
	"io"
)

//go:embed page.html
var pageText string

// A Page is a report.
type Page struct {
	Figures []Figure
	// Facts are the metrics that have nothing to be compared with.
	Facts []Fact
	// Notes say what was left out.
	Notes []string
	// Set has the parameters that were set for the run, and Remarks the notes of its stages.
	Set, Remarks []string
}

const openRemarks = 5

// FirstRemarks are shown, and MoreRemarks folded away.
func (p Page) FirstRemarks() []string { return p.Remarks[:min(len(p.Remarks), openRemarks)] }

// MoreRemarks returns those after the FirstRemarks.
func (p Page) MoreRemarks() []string { return p.Remarks[len(p.FirstRemarks()):] }

// A Fact is a stage's metrics, as text.
type Fact struct{ Stage, Metrics string }

// Write writes HTML that needs no other file, no script and no network.
func (p Page) Write(out io.Writer) error {
	// Charts escape their own text.
	page, err := template.New("").Funcs(template.FuncMap{"inline": func(svg []byte) template.HTML { return template.HTML(svg) }}).Parse(pageText)
	if err != nil {
		return err
	}
	return page.Execute(out, p)
}
