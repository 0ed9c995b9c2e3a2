package stages_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/pollux/pollux/stages/internal/golden"
	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/table"
)

const islandCount, islandSize = 8, 15

// islandEdges is a network of separate components, whose genes are PREFIX0, PREFIX1, ... in order of their component.
func islandEdges(prefix string, seed uint64, weight float64) string {
	var edges strings.Builder
	rng := rand.New(rand.NewPCG(seed, 0))
	for i := range islandCount * islandSize {
		for j := i + 1; j/islandSize == i/islandSize; j++ {
			if j == i+1 || rng.IntN(3) == 0 {
				fmt.Fprintf(&edges, "%s%d\t%s%d\t%g\n", prefix, i, prefix, j, weight)
			}
		}
	}
	return edges.String()
}

// neuralInputs writes each text to a file, and returns the settings of the parameters a, b and orthologs.
func neuralInputs(t *testing.T, texts ...string) (set []string) {
	folder := t.TempDir()
	for i, name := range []string{"a", "b", "orthologs"} {
		path := filepath.Join(folder, name+".tsv")
		golden.Must(t, os.WriteFile(path, []byte(texts[i]), 0o666))
		set = append(set, name+"="+path)
	}
	return set
}

// everyOther pairs the even genes of two islandEdges.
func everyOther(a, b string) (pairs string) {
	for i := 0; i < islandCount*islandSize; i += 2 {
		pairs += fmt.Sprintf("%s%d\t%s%d\n", a, i, b, i)
	}
	return pairs
}

const neuralWorkflow = `
params: {a: {type: path}, b: {type: path}, orthologs: {type: path}, epochs: 30, rate: 0.002, seed: 1, prefix: {type: string, default: null}}
stages:
  a:    {uses: networks, in: {files: $a}}
  b:    {uses: networks, in: {files: $b}}
  both: {uses: networks, in: {files: [$a, $b]}}
  autoencoder: {uses: embedding.autoencoder, in: {networks: a}, with: {dim: 16, hidden: 100, batch: 32, epochs: $epochs, rate: $rate, seed: $seed}}
  bionic: {uses: embedding.bionic, in: {networks: both}, with: {dim: 32, heads: 2, head_size: 16, batch: 64, epochs: $epochs, rate: $rate, seed: $seed}}
  etna:
    uses: embedding.etna
    in: {networks: a, other: b, orthologs: $orthologs}
    with: {dim: 16, hidden: 100, batch: 16, rounds: $epochs, rate: $rate, seed: $seed, prefix: $prefix}
`

var neuralStages = []string{"autoencoder", "bionic", "etna"}

// nearOwnIsland is the share of the genes that match from whose nearest other gene, of those that match to, is on their island.
func nearOwnIsland(m table.Matrix, from, to string) (share float64) {
	island := func(i int) int {
		number, _ := strconv.Atoi(m.RowNames[i][1:])
		return number / islandSize
	}
	isFrom, isTo, count := regexp.MustCompile(from), regexp.MustCompile(to), 0.0
	for i, gene := range m.RowNames {
		nearest, best := 0, math.Inf(-1)
		for j, other := range m.RowNames {
			y := m.Values.Row(j)
			if near := float64(linalg.Dot(m.Values.Row(i), y)) / math.Sqrt(float64(linalg.Dot(y, y))); near > best && j != i && isTo.MatchString(other) {
				nearest, best = j, near
			}
		}
		if isFrom.MatchString(gene) {
			if count++; island(nearest) == island(i) {
				share++
			}
		}
	}
	return share / count
}

func TestNeuralMethodsFindComponentsWhateverTheCores(t *testing.T) {
	set := neuralInputs(t, islandEdges("h", 1, 1)+"alone\talone\t1\n", islandEdges("m", 2, 1), everyOther("h", "m"))
	r, again := runOn(t, 1, neuralWorkflow, set...), runOn(t, 5, neuralWorkflow, set...)
	for _, stage := range neuralStages {
		m := r.matrix(stage + "/embedding.tsv")
		if share := nearOwnIsland(m, "^h", "^h"); share < 0.95 || slices.Contains(m.RowNames, "alone") {
			t.Errorf("%s puts %.2f of %q by their own", stage, share, m.RowNames)
		}
		if !slices.Equal(r.entry(stage).Results, again.entry(stage).Results) {
			t.Errorf("%s depends on the cores", stage)
		}
	}
	// The odd genes have no orthologs, and chance is 1 in 8.
	if share := nearOwnIsland(r.matrix("etna/embedding.tsv"), "^m.*[13579]$", "^h"); share < 0.9 {
		t.Errorf("ETNA puts %.2f of one species by the right island of the other", share)
	}
	if got := strings.Count(r.text("etna/orthologs.tsv"), "\n"); got != 1+60 {
		t.Errorf("%d lines of orthologs", got)
	}
}

func TestNeuralMethodsFollowTheSeedButNotTheWeightsUnit(t *testing.T) {
	embeddings := func(weight float64, seed string) (all []string) {
		r := runWorkflow(t, neuralWorkflow, append(neuralInputs(t, islandEdges("h", 1, weight), islandEdges("m", 2, 1), everyOther("h", "m")), "epochs=2", "seed="+seed)...)
		for _, stage := range neuralStages {
			all = append(all, r.text(stage+"/embedding.tsv"))
		}
		return all
	}
	plain, scored, reseeded := embeddings(1, "1"), embeddings(900, "1"), embeddings(1, "2")
	for i, stage := range neuralStages {
		if plain[i] != scored[i] || plain[i] == reseeded[i] {
			t.Error(stage)
		}
	}
}

func TestNeuralMethodsTakeASingleEdge(t *testing.T) {
	r := runWorkflow(t, neuralWorkflow, neuralInputs(t, "h1\th2\n", "m1\tm2\n", "h1\tm1\nh2\tm2\n")...)
	for i, stage := range neuralStages {
		if m := r.matrix(stage + "/embedding.tsv"); len(m.RowNames) != []int{2, 4, 4}[i] {
			t.Errorf("%s has %q", stage, m.RowNames)
		}
	}
}

func TestTrainingThatDivergesIsAnError(t *testing.T) {
	set := neuralInputs(t, islandEdges("h", 1, 1), islandEdges("m", 2, 1), everyOther("h", "m"))
	for rate, want := range map[string]string{"3": "the loss rose from", "1e30": "in epoch 1; lower rate"} {
		l := newLab(t)
		l.KeepGoing = true
		r := l.run(neuralWorkflow, append(slices.Clip(set), "epochs=2", "rate="+rate)...)
		for _, stage := range neuralStages {
			if e := r.entry(stage); !strings.Contains(e.Error, "training diverged") || !strings.Contains(e.Error, want) || e.Results != nil {
				t.Errorf("%s at %s: %q", stage, rate, e.Error)
			}
		}
	}
}

func TestETNAGivesAnIDThatBothSpeciesHaveToItsOwner(t *testing.T) {
	// m1 is a stray in the first network, both species have a C2, and the table lacks x.
	set := append(neuralInputs(t, "h1\tC2\nh1\tm1\nh1\tx\n", "m1\tC2\nm1\tx\n", "h1\tm1\nC2\tC2\n"), "epochs=1")
	for prefix, want := range map[string]string{
		"":     "networks:C2 h1 networks:m1 networks:x other:C2 m1 other:x",
		"mmu:": "C2 h1 m1 x mmu:C2 mmu:m1 mmu:x",
	} {
		r := runWorkflow(t, neuralWorkflow, append(slices.Clip(set), "prefix="+prefix)...)
		if got := strings.Join(r.matrix("etna/embedding.tsv").RowNames, " "); got != want {
			t.Errorf("the genes are %s, want %s", got, want)
		}
		if prefix == "" && (r.text("etna/orthologs.tsv") != "gene\tortholog\nnetworks:C2\tother:C2\nh1\tm1\n" || !strings.Contains(r.text("etna/genes.tsv"), "\nother:x\tx\tother\n")) {
			t.Error(r.text("etna/orthologs.tsv"), r.text("etna/genes.tsv"))
		}
	}
}

func TestETNASaysWhenTrainingUndoesTheAlignment(t *testing.T) {
	set := neuralInputs(t, islandEdges("h", 1, 1), islandEdges("m", 2, 1), everyOther("h", "m"))
	for rate, want := range map[string]bool{"0.002": false, "0.02": true} {
		if notes := runWorkflow(t, neuralWorkflow, append(slices.Clip(set), "rate="+rate)...).entry("etna").Notes; strings.Contains(fmt.Sprint(notes), "come apart") != want {
			t.Error(rate, notes)
		}
	}
}

func TestETNARefusesOrthologsThatMatchNothing(t *testing.T) {
	l := newLab(t)
	l.KeepGoing = true
	r := l.run(neuralWorkflow, append(neuralInputs(t, islandEdges("h", 1, 1), islandEdges("m", 2, 1), everyOther("H", "M")), "epochs=1")...)
	if got := r.entry("etna").Error; !strings.Contains(got, "orthologs.tsv: its 60 rows") || !strings.Contains(got, "pair only 0 genes") {
		t.Error(got)
	}
}

func TestBIONICStopsEarly(t *testing.T) {
	const source = `
params: {patience: 10}
stages:
  data:   {uses: simulate, with: {genes: 100, networks: 2}}
  bionic: {uses: embedding.bionic, in: {networks: data}, with: {dim: 4, heads: 1, head_size: 8, rate: 0.02, epochs: 200, patience: $patience}}
`
	r := runWorkflow(t, source)
	losses, sum := r.matrix("bionic/training.tsv").Values, func(losses []float32) (total float64) {
		for _, loss := range losses {
			total += float64(loss)
		}
		return total
	}
	for epoch := 20; epoch <= losses.Rows; epoch++ {
		if settled := sum(losses.Data[epoch-10:epoch]) > 0.99*sum(losses.Data[epoch-20:epoch-10]); settled != (epoch == losses.Rows) {
			t.Fatalf("stopped after %d epochs, with %v", losses.Rows, losses.Data)
		}
	}
	if r.metrics("bionic")["epochs"] != float64(losses.Rows) || losses.Rows < 20 || runWorkflow(t, source, "patience=0").metrics("bionic")["epochs"] != 200 {
		t.Error(r.metrics("bionic"))
	}
}

func TestBIONICRefusesACollectionThatIsTooBig(t *testing.T) {
	l := newLab(t)
	l.Memory = 1e9
	r := l.run("stages: {data: {uses: simulate, with: {genes: 100, networks: 120}}, bionic: {uses: embedding.bionic, in: {networks: data}}}")
	if e := r.entry("bionic"); !regexp.MustCompile(`needs 1\.\d GB of memory, and the limit is 1.0 GB`).MatchString(e.Error) || e.Tasks.Ran > 0 {
		t.Error(e.Error)
	}
}
