package stages_test

import (
	"archive/zip"
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pollux/pollux/stages/internal/golden"
	"github.com/pollux/pollux/stages/internal/simulation"
	"github.com/pollux/pollux/stages/internal/species"
)

// A mirror serves files by path. fault, if set, may answer a request first; it is told how often the path was asked for before.
type mirror struct {
	*httptest.Server
	mu    sync.Mutex
	files map[string]string
	asked map[string]int
	fault func(w http.ResponseWriter, r *http.Request, before int) (answered bool)
}

func newMirror(t *testing.T) *mirror {
	m := &mirror{files: map[string]string{}, asked: map[string]int{}}
	m.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		m.mu.Lock()
		content, ok := m.files[r.URL.Path]
		before, fault := m.asked[r.URL.Path], m.fault
		m.asked[r.URL.Path]++
		m.mu.Unlock()
		w.Header().Set("ETag", fmt.Sprintf(`"%.8x"`, sha256.Sum256([]byte(content))))
		if fault != nil && fault(w, r, before) {
			return
		} else if !ok {
			http.NotFound(w, r)
			return
		}
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(content))
	}))
	t.Cleanup(m.Close)
	return m
}

// put compresses the content if the name calls for it.
func (m *mirror) put(name, content string) {
	if path.Ext(name) == ".gz" {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		_, _ = w.Write([]byte(content))
		_ = w.Close()
		content = packed.String()
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.files[name] = content
}

func zipped(t *testing.T, members map[string]string) string {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for name, content := range members {
		w, err := archive.Create(name)
		golden.Must(t, err)
		fmt.Fprint(w, content)
	}
	golden.Must(t, archive.Close())
	return packed.String()
}

// An organism is simulated genes with an id of every type, as the providers would publish them.
type organism struct {
	species.Species
	*simulation.World
}

// id turns SIM007 into an id of the given form.
func (o organism) id(form, gene string) string {
	var number int
	_, _ = fmt.Sscanf(gene, "SIM%d", &number)
	if o.Name == "yeast" && strings.HasPrefix(form, "ENS") {
		form = "YAL%03dC"
	}
	return fmt.Sprintf(form, number)
}

const symbol, entrez, ensembl, protein, uniProt = "GEN%d", "100%d", "ENSG%011d", "ENSP%011d", "P%05d"

func (o organism) edges(network int, row func(a, b string, weight float32) string) string {
	var rows strings.Builder
	net, _ := o.Network(network, 25)
	for _, e := range net.Edges {
		rows.WriteString(row(net.Genes[e.From], net.Genes[e.To], e.Weight) + "\n")
	}
	return rows.String()
}

func (o organism) genes(row func(gene string) string) string {
	var rows strings.Builder
	for _, gene := range o.Genes {
		rows.WriteString(row(gene) + "\n")
	}
	return rows.String()
}

func tabs(fields ...any) string {
	return strings.ReplaceAll(strings.TrimSpace(fmt.Sprintln(fields...)), " ", "\t")
}

func (o organism) publishSTRING(m *mirror) {
	own := func(gene string) string { return fmt.Sprint(o.STRINGTaxon, ".", o.id(protein, gene)) }
	for kind, content := range map[string]string{
		"info": "#string_protein_id\tpreferred_name\tprotein_size\tannotation\n" + o.genes(func(g string) string { return tabs(own(g), o.id(symbol, g), 100, "simulated") }),
		"aliases": "#string_protein_id\talias\tsource\n" + o.genes(func(g string) string {
			return tabs(own(g), o.id(entrez, g), "UniProt_DR_GeneID") + "\n" + tabs(own(g), o.id(uniProt, g), "UniProt_AC")
		}),
		"links.detailed": "protein1 protein2 neighborhood fusion cooccurence coexpression experimental database textmining combined_score\n" +
			o.edges(0, func(a, b string, w float32) string {
				return fmt.Sprintf("%s %s 0 0 0 %d 0 0 90 900\n%[2]s %[1]s 0 0 0 %[3]d 0 0 90 900", own(a), own(b), int(1000*w))
			}),
	} {
		m.put(fmt.Sprintf("/download/protein.%s.v12.0/%d.protein.%[1]s.v12.0.txt.gz", kind, o.STRINGTaxon), content)
	}
}

func (o organism) publishBioGRID(t *testing.T, m *mirror) {
	pair := func(name string) string { return "\t" + name + " Interactor A\t" + name + " Interactor B" }
	header := "#BioGRID Interaction ID" + pair("Entrez Gene") + pair("BioGRID ID") + pair("Systematic Name") + pair("Official Symbol") + pair("Synonyms") +
		"\tExperimental System\tExperimental System Type\tAuthor\tPublication Source" + pair("Organism ID") + strings.Repeat("\tother", 20) + "\n"
	m.put("/Download/BioGRID/Release-Archive/BIOGRID-5.0.261/BIOGRID-ORGANISM-5.0.261.tab3.zip", zipped(t, map[string]string{
		"../BIOGRID-ORGANISM-Zea_mays-5.0.261.tab3.txt": header + tabs(1, 1, 2, 1, 2, "- - M1 M2 - - PCA physical X PUBMED:1 4577 4577", strings.Repeat("- ", 20)),
		"BIOGRID-ORGANISM-" + cmp.Or(o.BioGRID, o.Latin) + "-5.0.261.tab3.txt": header + o.edges(3, func(a, b string, _ float32) string {
			return tabs(1, o.id(entrez, a), o.id(entrez, b), 1, 2, o.id(ensembl, a), o.id(ensembl, b), o.id(symbol, a), o.id(symbol, b),
				"- - Two-hybrid physical X PUBMED:1", o.Taxon, o.Taxon, strings.Repeat("- ", 20))
		}),
	}))
}

func (o organism) publishGeneMANIA(m *mirror) {
	base := "/data/archive/2021-04-19/" + o.Latin + "/"
	m.put(base+"networks.txt", "File_Name\tNetwork_Group_Name\tNetwork_Name\tSource\tPubmed_ID\nCo-expression.Müller et al-2020.txt\tCo-expression\tMüller\tGEO\t\n")
	m.put(base+"Co-expression.Müller et al-2020.txt", "Gene_A\tGene_B\tWeight\n"+o.edges(6, func(a, b string, w float32) string {
		return tabs(o.id(ensembl, a), o.id(ensembl, b), fmt.Sprintf("%.1E", w))
	}))
	m.put(base+"identifier_mappings.txt", "Preferred_Name\tName\tSource\n"+o.genes(func(g string) string { return o.id(ensembl, g) + "\t" + o.id(symbol, g) + "\tGene Name" }))
}

func (o organism) publishGO(m *mirror) {
	var obo, gaf, gene2go strings.Builder
	gene2go.WriteString("#tax_id\tGeneID\tGO_ID\tEvidence\tQualifier\tGO_term\tPubMed\tCategory\n1\t1\tGO:10\tIDA\t-\t-\t-\tProcess\n")
	namespaces := []string{"biological_process", "molecular_function", "cellular_component"}
	for i, namespace := range namespaces {
		fmt.Fprintf(&obo, "[Term]\nid: GO:%d\nname: root\nnamespace: %s\n\n", i, namespace)
	}
	for i, set := range o.Sets() {
		term := fmt.Sprint("GO:", 10+i)
		fmt.Fprintf(&obo, "[Term]\nid: %s\nname: %s\nnamespace: %s\nis_a: GO:%d\n\n", term, set.Description, namespaces[i%3], i%3)
		for _, g := range set.Genes {
			fmt.Fprintln(&gaf, tabs("DB", o.id(uniProt, g), o.id(symbol, g), "enables", term, "PMID:1 IDA - P name", o.id(ensembl, g)+"|other", "protein", fmt.Sprint("taxon:", o.Taxon), "20260101 DB"))
			fmt.Fprintln(&gene2go, tabs(o.Taxon, o.id(entrez, g), term, "IDA enables name - Process"))
		}
	}
	m.put("/2026-08-05/ontology/go-basic.obo", obo.String())
	m.put("/2026-08-05/annotations/gaf/"+o.GAF+".gaf.gz", "!gaf-version: 2.2\n"+gaf.String())
	m.put("/gene/DATA/gene2go.gz", gene2go.String())
}

func publish(t *testing.T, name string) *mirror {
	s, err := species.Find(name)
	golden.Must(t, err)
	m, o := newMirror(t), organism{s, simulation.New(240, 1)}
	o.publishSTRING(m)
	o.publishBioGRID(t, m)
	o.publishGeneMANIA(m)
	o.publishGO(m)
	return m
}
