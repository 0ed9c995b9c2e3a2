package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var codeBlock = regexp.MustCompile("(?s)```(\\w+)\n(.*?)```")

// Each page's sh blocks run in order in a folder of their own, and its whole workflows run on simulated data.
// Its Go program is built there as mine, its Python script is analyse.py, and Slurm is the fake.
func TestTheExamplesInTheDocs(t *testing.T) {
	pages, err := filepath.Glob("../../docs/*.md")
	must(t, err)
	root, err := filepath.Abs("../..")
	must(t, err)
	_, err = exec.LookPath("python3")
	cache, hasPython := t.TempDir(), err == nil
	for _, page := range append(pages, "../../README.md") {
		t.Run(filepath.Base(page), func(t *testing.T) {
			text, err := os.ReadFile(page)
			must(t, err)
			folder, slurm := t.TempDir(), t.TempDir()
			must(t, installFakeSlurm(root, slurm))
			script := []string{"pollux stage simulate --genes 300 --networks 6 --edge-lists --out made", "cp -R made/simulate/edges my_networks", "cp made/simulate/sets.gmt go.gmt"}
			for _, block := range codeBlock.FindAllStringSubmatch(string(text), -1) {
				switch language, code := block[1], block[2]; {
				case language == "sh":
					script = append(script, strings.NewReplacer("go run ./cmd/pollux", "pollux", "go test", ": go test", "go install", ": go install").Replace(code))
				case language == "go":
					source := filepath.Join(folder, "main.go")
					must(t, os.WriteFile(source, []byte(code), 0o666))
					if output, err := exec.CommandContext(t.Context(), "go", "build", "-ldflags=-s -w", "-o", filepath.Join(folder, "mine"), source).CombinedOutput(); err != nil {
						t.Fatalf("%v\n%s", err, output)
					}
				case language == "python":
					must(t, os.WriteFile(filepath.Join(folder, "analyse.py"), []byte(code), 0o666))
				case language == "yaml" && strings.Contains(code, "python3") && !hasPython:
					t.Log("there is no python3 for one workflow")
				case language == "yaml" && strings.Contains(code, "\nstages:"):
					script = append(script, "cat > w.yaml <<'END'\n"+code+"END", "pollux run w.yaml")
					if strings.Contains(code, "$data") {
						script[len(script)-1] += " --set data=my_networks --set labels=go.gmt"
					}
				}
			}
			cmd := exec.CommandContext(t.Context(), "bash", "-euc", strings.Join(script, "\n"))
			cmd.Dir, cmd.Env = folder, []string{"PATH=" + slurm + ":" + os.Getenv("PATH"), "FAKE_SLURM=" + slurm, "POLLUX_CACHE=" + cache}
			if output, err := cmd.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, output)
			}
		})
	}
}
