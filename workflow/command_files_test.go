package workflow

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pollux/pollux/artifacts"
)

func TestWhichNamedFilesEnterTheKey(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	if err := os.WriteFile(filepath.Join(home, "d.txt"), nil, 0o666); err != nil {
		t.Fatal(err)
	}
	for count, scripts := range [][]string{
		{`x > @`, `x >>"@"`, `x | tee -a @ > y`, `cp "$out/x" "@"; y`, "mv -f x @\ny", `sort -o @ x`, `x --output=@`, `touch @`, `cat "$in"@`},
		{
			`cat "$HOME"/d.txt`, `cat "${HOME}"/d.txt`, `open(["@"][0])`, `open(r'@')`, `bash -c "/bin/cat @"`, "cat `echo @`", `cat ~/d*.txt`,
			`cp @ x`, `cp x @ y`, `cp -t x @`, `tee x < @`, `unzip -o @`, `cp = "@"`, `x > @; cat @`,
		},
	} {
		for _, script := range scripts {
			if files := (command{Script: strings.ReplaceAll(script, "@", home+"/d.txt")}).namedFiles(); len(files) != count {
				t.Errorf("%s names %v", script, files)
			}
		}
	}
}

func TestAWorkerChecksNamedFiles(t *testing.T) {
	task, err := newTask(commandType, command{Script: "cat /not/here", Files: map[string]string{"/not/here": "digest"}})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := (&Worker{}).typeOf(t.Context(), task); err == nil || !strings.Contains(err.Error(), "/not/here") {
		t.Errorf("got %v", err)
	}
}

func TestAComparisonGoesByNameAndBytes(t *testing.T) {
	old := &Entry{Results: []File{{Name: "a"}, {Name: "b", Blob: artifacts.Blob{Size: 1}}}}
	now := &Entry{Results: []File{{Name: "a", Mode: artifacts.Executable}, {Name: "b", Blob: artifacts.Blob{Size: 2}}, {Name: "c", Mode: artifacts.EmptyFolder}}}
	if files := differ(old, now).Files; strings.Join(files, " ") != "b" {
		t.Errorf("got %v", files)
	}
}
