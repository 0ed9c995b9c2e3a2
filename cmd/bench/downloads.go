package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"time"
)

// downloads times the download stages on a server of its own, on this machine.
func downloads(b *bench) {
	const (
		networks  = 200
		roundTrip = 20 * time.Millisecond
		geneMANIA = "/data/archive/2021-04-19/Homo_sapiens/"
	)
	large := make([]byte, 1e9)
	_, _ = rand.NewChaCha8([32]byte{}).Read(large) // never fails
	writeSTRING(b.path("links.txt.gz"), 19_700, 660)
	index := []byte("File_Name\tNetwork_Group_Name\n")
	for i := range networks {
		index = fmt.Appendf(index, "%d.txt\tCo-expression\n", i)
	}
	check(os.WriteFile(b.path("large.bin"), large, 0o666))
	small := bytes.Clone(large[:200e3])

	routes := http.NewServeMux()
	routes.Handle("/", http.FileServer(http.Dir(b.folder)))
	routes.HandleFunc(geneMANIA, func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(roundTrip)
		if strings.HasSuffix(r.URL.Path, "/networks.txt") {
			_, _ = w.Write(index)
		} else {
			_, _ = w.Write(append([]byte(r.URL.Path), small...))
		}
	})
	server := httptest.NewServer(routes)
	defer server.Close()

	// A download's result stays in the cache, unless it is run through pollux stage.
	download := func(stage string, args ...any) measurement {
		check(os.WriteFile(b.path("download.yaml"), fmt.Appendf(nil, "stages: {get: {"+stage+"}}", args...), 0o666))
		return b.fresh("run", b.path("download.yaml"))
	}
	for _, file := range [][2]string{{"large.bin", "1 GB"}, {"links.txt.gz", "the gzipped STRING file of 13 million rows"}} {
		address, work := server.URL+"/"+file[0], "`download` of "+file[1]+" from a local server"
		ours, checks := download("uses: download, with: {url: '%s'}", address), "sha256sum got && sync got"
		if strings.HasSuffix(address, ".gz") {
			checks += " && gzip -t < got"
		}
		row(work, ours, "curl alone", b.curl("-o got "+address))
		row(work, ours, "curl, then `"+checks+"`", b.curl("-o got "+address+" && "+checks))
	}
	row(fmt.Sprintf("`download.genemania`: %d SIMULATED files of 200 kB, from a local server that waits %v before each", networks, roundTrip),
		download("uses: download.genemania, with: {species: human, mirror: '%s'}", server.URL),
		"curl alone, on one connection", b.curl(fmt.Sprintf("-o 'got#1' '%s%s[1-%d].txt'", server.URL, geneMANIA, networks)))
}

// curl returns the median seconds of a shell command that starts with curl's arguments, or 0 without curl.
func (b *bench) curl(command string) float64 {
	if _, err := exec.LookPath("curl"); err != nil {
		return 0
	}
	folder := b.path("curl")
	return median(func() measurement {
		check(os.RemoveAll(folder))
		check(os.Mkdir(folder, 0o777))
		return measure("sh", "-c", `cd "$0" && curl --silent --show-error --fail --noproxy 127.0.0.1 `+command, folder)
	}).seconds
}
