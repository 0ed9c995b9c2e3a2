package download

import (
	"errors"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"

	"github.com/pollux/pollux/stages/ids"
	"github.com/pollux/pollux/stages/internal/network"
	"github.com/pollux/pollux/stages/internal/species"
	"github.com/pollux/pollux/workflow"
)

// The providers' stage types.
var (
	BioGRID   = declare("download.biogrid", "Downloads BioGRID's interactions, for networks.", "the TAB3 archive by organism, and species.json", bioGRID{})
	STRING    = declare("download.string", "Downloads STRING's links for networks, with its tables of ids.", "the links, protein.info and protein.aliases", stringDB{})
	GeneMANIA = declare("download.genemania", "Downloads GeneMANIA's networks, which the Gemini paper calls BioGRID, with its table of ids.",
		"networks.txt, each network that it lists, and identifier_mappings.txt", geneMANIA{})
	GO = declare("download.go", "Downloads the Gene Ontology and a species' annotations, for annotations.",
		"go-basic.obo, species.json, and the GAF of human, mouse or yeast, or else NCBI's gene2go", geneOntology{})
)

const latest = "latest"

// Provider has the parameters that all providers share.
type Provider struct {
	Species string   `with:"species" help:"human, mouse, yeast, rat, zebrafish, fly, worm, arabidopsis, or an NCBI taxon number"`
	Mirror  *string  `with:"mirror" help:"an address to put in place of the provider's host; the paths stay the same"`
	SHA256  []string `with:"sha256" help:"digests, each of which one of the files must have"`
}

func (p Provider) species() species.Species {
	s, _ := species.Find(p.Species)
	return s
}

func (p Provider) check(release, pattern, example string) error {
	_, err := species.Find(p.Species)
	if p.Mirror != nil {
		err = errors.Join(err, checkAddress("mirror", *p.Mirror))
	}
	if !regexp.MustCompile(`^(` + pattern + `)$`).MatchString(release) {
		err = errors.Join(err, fmt.Errorf("release must be like %s, not %q", example, release))
	}
	return errors.Join(err, checkDigests(p.SHA256))
}

func (p Provider) session(job *workflow.Job) *session {
	return &session{Job: job, mirror: p.Mirror, digests: p.SHA256}
}

func at(address string) target { return target{address, path.Base(address)} }

type bioGRID struct {
	Provider
	Release string `with:"release" default:"5.0.261" help:"a release's number, or latest"`
}

func (b bioGRID) Check() error {
	return b.check(b.Release, `\d+\.\d+\.\d+|latest`, "5.0.261, or latest")
}
func (b bioGRID) Volatile() bool { return b.Release == latest && b.SHA256 == nil }

func (b bioGRID) Run(job *workflow.Job) error {
	file := fmt.Sprintf("Release-Archive/BIOGRID-%s/BIOGRID-ORGANISM-%[1]s.tab3.zip", b.Release)
	if b.Release == latest {
		file = "Latest-Release/BIOGRID-ORGANISM-LATEST.tab3.zip"
	}
	return errors.Join(b.session(job).getAll(at("https://downloads.thebiogrid.org/Download/BioGRID/"+file)), ids.WriteSpecies(job, b.species()))
}

type stringDB struct {
	Provider
	Release  string `with:"release" default:"12.0" help:"a version, such as 11.5 or 12.0"`
	Links    string `with:"links" default:"detailed" oneof:"detailed,full,combined,none" help:"which links file: seven channels, those with their transferred parts apart, the combined score alone, or only the ids"`
	Physical bool   `with:"physical" default:"false" help:"take the physical subnetwork"`
}

func (s stringDB) Check() error { return s.check(s.Release, `\d+\.\d`, "12.0") }

func (s stringDB) Run(job *workflow.Job) error {
	links := "protein.links"
	if s.Physical {
		links = "protein.physical.links"
	}
	if s.Links != "combined" {
		links += "." + s.Links
	}
	var targets []target
	for _, kind := range []string{"protein.info", "protein.aliases", links} {
		targets = append(targets, at(fmt.Sprintf("https://stringdb-downloads.org/download/%s.v%s/%d.%[1]s.v%[2]s.txt.gz", kind, s.Release, s.species().STRINGTaxon)))
	}
	if s.Links == "none" {
		targets = targets[:2]
	}
	return s.session(job).getAll(targets...)
}

const date = `\d{4}-\d\d-\d\d|latest`

type geneMANIA struct {
	Provider
	Release string `with:"release" default:"2021-04-19" help:"an archive's date, or latest"`
}

func (g geneMANIA) Volatile() bool { return g.Release == latest }

func (g geneMANIA) Check() error {
	err := g.check(g.Release, date, "2021-04-19, or latest")
	if err == nil && g.species().Latin == "" {
		return fmt.Errorf("GeneMANIA has no folder that Pollux knows for the taxon %s; use download.biogrid or download.string", g.Species)
	}
	return err
}

func (g geneMANIA) Run(job *workflow.Job) error {
	base := "http://genemania.org/data/archive/" + g.Release + "/" + g.species().Latin + "/"
	if g.Release == latest {
		base = "http://genemania.org/data/current/" + g.species().Latin + "/"
	}
	s := g.session(job)
	index, err := s.get(job.Context, at(base+"networks.txt"), nil)
	if err != nil {
		return s.fallBack(err)
	}
	s.got = append(s.got, index)
	listed, err := read(s, index, network.ReadGeneMANIAIndex)
	if err != nil {
		return err
	} else if listed == nil {
		return fmt.Errorf("%s lists no networks", index.Address)
	}
	targets := []target{at(base + "identifier_mappings.txt")}
	for _, l := range listed {
		if t := (target{base + url.PathEscape(l.File), l.File}); !slices.Contains(targets, t) {
			targets = append(targets, t)
		}
	}
	return s.getAll(targets...)
}

type geneOntology struct {
	Provider
	Release string `with:"release" default:"2026-08-05" help:"a release's date, or latest"`
}

func (g geneOntology) Check() error { return g.check(g.Release, date, "2026-08-05, or latest") }

// Volatile holds for gene2go too, which NCBI rebuilds daily, unless both files have digests.
func (g geneOntology) Volatile() bool {
	return (g.Release == latest || g.species().GAF == "") && len(g.SHA256) < 2
}

func (g geneOntology) Run(job *workflow.Job) error {
	base, s := "https://release.geneontology.org/"+g.Release+"/", g.species()
	if g.Release == latest {
		base = "https://current.geneontology.org/"
	}
	annotations := base + "annotations/gaf/" + s.GAF + ".gaf.gz"
	if s.GAF == "" {
		annotations = "https://ftp.ncbi.nlm.nih.gov/gene/DATA/gene2go.gz"
	} else if g.Release != latest && g.Release < "2026-06" {
		annotations = base + "annotations/" + s.OldGAF + ".gaf.gz"
	}
	return errors.Join(g.session(job).getAll(at(base+"ontology/go-basic.obo"), at(annotations)), ids.WriteSpecies(job, s))
}
