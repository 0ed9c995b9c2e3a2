package stages_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pollux/pollux/stages/internal/golden"
)

func TestAnUpAndADownListFindTheirMatches(t *testing.T) {
	genes, dir := golden.Matrix(t, "andes/embedding.tsv").RowNames, t.TempDir()
	write := func(name string, sets ...[]string) string {
		var text strings.Builder
		for i, set := range sets {
			fmt.Fprintf(&text, "%d\t\t%s\n", i, strings.Join(set, "\t"))
		}
		golden.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(text.String()), 0o666))
		return filepath.Join(dir, name)
	}
	// The two lists share so much that, among their own genes, the first is nothing special.
	two, six := write("two.gmt", genes[:12], genes[2:14]), write("six.gmt", genes[:12], genes[20:32], genes[32:44], genes[44:56], genes[56:68], genes[68:80])
	for _, sides := range [][2]string{{two, six}, {six, two}, {two, two}} {
		r := runWorkflow(t, fmt.Sprintf("stages: {s: {uses: andes.compare, in: {embedding: ./andes/embedding.tsv, sets: %s, against: %s}}}", sides[0], sides[1]))
		if p := column(t, r.path("s/matches.tsv"), "p", "set", "against")["0 0"]; !(p > 0 && p < 1e-4) {
			t.Errorf("%s: a set has p %g with itself", sides, p)
		}
	}
}

func TestACollectionsTopMatchesHaveTheSmallestP(t *testing.T) {
	top := func(n int) map[string]float64 {
		r := onRealData(t, fmt.Sprintf("uses: andes.compare, in: {embedding: DATA/human/netmf128.tsv.gz, sets: DATA/human/gene_sets/KEGG_CPDB.gmt.gz, against: DATA/human/gene_sets/KEGG_CPDB.gmt.gz}, with: {top: %d, explain: 0, draws: 50}", n))
		return column(t, r.path("s/matches.tsv"), "p", "set", "against")
	}
	listed, worst := top(3), map[string]float64{}
	for pair, p := range listed {
		set, _, _ := strings.Cut(pair, " ")
		worst[set] = math.Max(worst[set], p)
	}
	for pair, p := range top(999) {
		set, _, _ := strings.Cut(pair, " ")
		if _, isListed := listed[pair]; !isListed && p < worst[set] {
			t.Fatalf("%s has p %g and is left out, though one with %g is listed", pair, p, worst[set])
		}
	}
}
