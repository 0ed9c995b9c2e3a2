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
func TestTheExamplesInTheDocs(t *testing.T) {
	pages, err := filepath.Glob("../../docs/*.md")
	must(t, err)
	cache := t.TempDir()
	for _, page := range append(pages, "../../README.md") {
		t.Run(filepath.Base(page), func(t *testing.T) {
			text, err := os.ReadFile(page)
			must(t, err)
			script := []string{"pollux stage simulate --genes 300 --networks 6 --edge-lists --out made", "cp -R made/simulate/edges my_networks", "cp made/simulate/sets.gmt go.gmt"}
			for _, block := range codeBlock.FindAllStringSubmatch(string(text), -1) {
				switch language, code := block[1], block[2]; {
				case language == "sh":
					script = append(script, strings.NewReplacer("go run ./cmd/pollux", "pollux", "go test", ": go test", "go install", ": go install").Replace(code))
				case language == "yaml" && strings.Contains(code, "\nstages:"):
					script = append(script, "cat > w.yaml <<'END'\n"+code+"END", "pollux run w.yaml")
					if strings.Contains(code, "$data") {
						script[len(script)-1] += " --set data=my_networks --set labels=go.gmt"
					}
				}
			}
			cmd := exec.CommandContext(t.Context(), "bash", "-euc", strings.Join(script, "\n"))
			cmd.Dir, cmd.Env = t.TempDir(), []string{"PATH=" + os.Getenv("PATH"), "POLLUX_CACHE=" + cache}
			if output, err := cmd.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, output)
			}
		})
	}
}
