package stages_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"github.com/pollux/pollux/configs"
	"github.com/pollux/pollux/stages/internal/golden"
	"github.com/pollux/pollux/workflow"
)

func TestGeminiPaperLandsOnOneSetOfGenes(t *testing.T) {
	source, _ := configs.Workflow("gemini-paper")
	for name, gene := range map[string]string{"yeast": "YAL007C", "human": "GEN7", "7227": "GEN7"} {
		for provider, evidence := range map[string]string{"genemania": "et al-2020\tCo-expression", "biogrid": "/Two-hybrid\tphysical"} {
			t.Run(name+"/"+provider, func(t *testing.T) {
				r := runWorkflow(t, source, "species="+name, "provider="+provider, "dim=12", "mirror="+publish(t, name).URL)
				index, scores := r.text("networks/networks.tsv"), r.metrics("predict")
				if r.metrics("networks")["networks"] != 2 || r.metrics("networks")["genes"] > 240 || !strings.Contains(index, evidence) || !strings.Contains(index, "/coexpression\tcoexpression") {
					t.Error(index)
				}
				if !strings.Contains(r.text("networks/genes.txt"), gene+"\n") || strings.Count(r.text("networks/lost_genes.tsv")+r.text("labels/lost_genes.tsv"), "\n") != 2 {
					t.Error(r.text("networks/genes.txt"), r.text("networks/lost_genes.tsv"), r.text("labels/lost_genes.tsv"))
				}
				// Guessing would score about 0.2.
				if min(scores["macro_auprc"], scores["bp_macro_auprc"], scores["mf_macro_auprc"], scores["cc_macro_auprc"]) < 0.35 || scores["bp_max_f1"] == scores["mf_max_f1"] {
					t.Error(scores)
				}
				if _, err := os.Stat(filepath.Join(r.out, "string")); err == nil || len(r.entry("string").Sources) != 3 {
					t.Error(err, r.entry("string").Sources)
				}
			})
		}
	}
}

func TestGeminiPaperThroughABadConnection(t *testing.T) {
	t.Setenv("POLLUX_STALL", "200ms")
	source, _ := configs.Workflow("gemini-paper")
	m := publish(t, "mouse")
	set := []string{"species=mouse", "dim=12", "mirror=" + m.URL}
	want := runWorkflow(t, source, set...).text("predict/predictions.tsv")
	clear(m.asked)
	m.fault = func(w http.ResponseWriter, r *http.Request, before int) bool {
		switch name := r.URL.Path; {
		case r.URL.RawQuery != "" || before > 0:
			if strings.Contains(name, "gaf") {
				r.Header.Del("Range")
			}
			return false
		case strings.Contains(name, "networks.txt"):
			http.Redirect(w, r, name+"?moved", http.StatusFound)
		case strings.Contains(name, "info"):
			w.WriteHeader(http.StatusTooManyRequests)
		case strings.Contains(name, "aliases"):
			w.WriteHeader(http.StatusInternalServerError)
		default:
			w.Header().Set("Content-Length", fmt.Sprint(len(m.files[name])))
			fmt.Fprint(w, m.files[name][:100])
			if _ = http.NewResponseController(w).Flush(); strings.Contains(name, "obo") {
				<-r.Context().Done()
			}
			panic(http.ErrAbortHandler)
		}
		return true
	}
	l := newLab(t)
	if l.mustRun(source, set...).text("predict/predictions.tsv") != want {
		t.Error("the predictions differ")
	}
	m.Close() // pinned releases need no server again
	if again := l.mustRun(source, set...); again.entry("string").Status != workflow.Cached || again.entry("string").Notes != nil {
		t.Error(again.entry("string"))
	}
}

const oneDownload = `
params: {url: "", sha256: null}
stages: {get: {uses: download, export: true, with: {url: $url, sha256: $sha256}}}`

func TestABadDownloadIsNeverCached(t *testing.T) {
	m, l := newMirror(t), newLab(t)
	m.put("/good.txt.gz", "a\tb\n")
	good, url := m.files["/good.txt.gz"], "url="+m.URL+"/good.txt.gz"
	for want, answer := range map[string]func(http.ResponseWriter){
		"403 Forbidden":        func(w http.ResponseWriter) { w.WriteHeader(http.StatusForbidden) },
		"404 Not Found":        func(w http.ResponseWriter) { w.WriteHeader(http.StatusNotFound) },
		"a web page":           func(w http.ResponseWriter) { fmt.Fprint(w, "\n<!DOCTYPE html><p>Sign in") },
		"the file is empty":    func(http.ResponseWriter) {},
		"cut short or damaged": func(w http.ResponseWriter) { fmt.Fprint(w, good[:len(good)-4]) },
	} {
		m.fault = func(w http.ResponseWriter, _ *http.Request, _ int) bool { answer(w); return true }
		if got := l.run(oneDownload, url).entry("get").Error; !strings.Contains(got, want) {
			t.Errorf("%q, want %q", got, want)
		}
	}
	m.fault = nil
	digest := fmt.Sprintf("%x", sha256.Sum256([]byte(good)))
	if got := l.run(oneDownload, url, "sha256="+strings.Repeat("0", 64)).entry("get").Error; !strings.Contains(got, "has "+digest) {
		t.Error(got)
	}
	if usage, err := l.Cache.List(t.Context(), "v1/blobs"); err != nil || usage != nil {
		t.Error(usage, err)
	}
	if source := l.mustRun(oneDownload, url, "sha256="+digest).entry("get").Sources[0]; "url="+source.Address != url || source.File.Digest.String() != digest {
		t.Error(source)
	}
}

func TestAnAddressThatCanChangeIsRevalidated(t *testing.T) {
	m, file, memory := newMirror(t), filepath.Join(t.TempDir(), "f.txt"), s3mem.New()
	golden.Must(t, memory.CreateBucket("bucket"))
	s3 := httptest.NewServer(gofakes3.New(memory).Server())
	defer s3.Close()
	for name, value := range map[string]string{"AWS_ENDPOINT_URL": s3.URL, "AWS_ENDPOINT_URL_S3": s3.URL, "AWS_REGION": "us-east-1", "POLLUX_S3_CREDENTIALS": "anonymous"} {
		t.Setenv(name, value)
	}
	for url, c := range map[string]struct {
		put  func(content string)
		stop func()
	}{
		m.URL + "/f.txt": {func(content string) { m.put("/f.txt", content) }, m.Close},
		"file://" + file: {func(content string) { golden.Must(t, os.WriteFile(file, []byte(content), 0o666)) }, nil},
		"s3://bucket/f.txt": {func(content string) {
			_, err := memory.PutObject("bucket", "f.txt", map[string]string{"Last-Modified": "Sat, 02 Jan 2027 00:00:00 GMT"}, strings.NewReader(content), int64(len(content)), nil)
			golden.Must(t, err)
		}, s3.Close},
	} {
		l := newLab(t)
		check := func(want string) {
			r := l.mustRun(oneDownload, "url="+url)
			if got := fmt.Sprint(r.entry("get").Status, " ", r.text("get/f.txt"), r.entry("get").Notes); !strings.HasPrefix(got, want) {
				t.Errorf("%s: %s, want %s", url, got, want)
			}
		}
		c.put("one")
		check("ran one[]")
		check("cached one[]")
		c.put("two")
		check("ran two[]")
		if c.stop != nil {
			c.stop()
			check("cached two[could not ask whether the files are current (" + url)
		}
	}
}

func TestAStagesFilesComeSideBySide(t *testing.T) {
	t.Setenv("POLLUX_STALL", "2s")
	m := publish(t, "yeast")
	var arrived atomic.Int64
	together := make(chan struct{})
	m.fault = func(_ http.ResponseWriter, r *http.Request, _ int) bool {
		if arrived.Add(1) == 3 {
			close(together)
		}
		select {
		case <-together:
		case <-r.Context().Done():
			t.Errorf("%s was asked for alone", r.URL.Path)
		}
		return false
	}
	r := runWorkflow(t, "stages: {s: {uses: download.string, with: {species: yeast, mirror: '"+m.URL+"'}}}")
	if sources := r.entry("s").Sources; len(sources) != 3 || !strings.Contains(sources[0].Address, "info") || !strings.Contains(sources[2].Address, "links") {
		t.Error(sources)
	}
}

func TestOlderGOReleasesHaveOtherPaths(t *testing.T) {
	m := newMirror(t)
	m.put("/2023-04-01/ontology/go-basic.obo", "[Term]\n")
	m.put("/2023-04-01/annotations/sgd.gaf.gz", "!\n")
	r := runWorkflow(t, "stages: {go: {uses: download.go, with: {species: 4932, release: 2023-04-01, mirror: '"+m.URL+"'}}}")
	if len(r.entry("go").Sources) != 2 {
		t.Error(r.entry("go"))
	}
}
