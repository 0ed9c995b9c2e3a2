package workflow_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pollux/pollux/workflow"
)

func TestMistakesSayWhereAndWhatToDo(t *testing.T) {
	var bomb strings.Builder
	bomb.WriteString("a0: &a0 [x, x, x, x, x, x, x, x, x]\n")
	for i := range 12 {
		fmt.Fprintf(&bomb, "a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 9))
	}
	hundred := "[" + strings.Join(strings.Fields(strings.Trim(fmt.Sprint(numbers(100)), "[]")), ",") + "]"
	for source, message := range map[string]string{
		"": "w.yaml:1:1: the file is empty",
		"stages:\n  a: {uses: say}\n  b: {uses: say}\n  c: {uses: say}\n   d: {uses: say}\n  e: {uses: say}": "5:4: not valid YAML",
		"stages: {a: {uses: say, with: {rate:0.3}}}":                                                         "put a space after the colon",
		"stages: {a: {uses: [say]}}":                                                                         "must be text",
		"params: {d: x}\nstages: {a: {uses: say, with: {word: $d/x}}}":                                       "write ${d}",
		"params: {d: 1}\nsweep: {d: [1, 2]}\nstages: {a: {uses: say}}":                                       "the sweep over d reaches no stage",
		"params: {f: ./f}\nstages: {a: {run: x, with: {o: '--in=${f}'}}}":                                    "files go under in",
		"stages: {a: {run: x, with: {o: '-x --in=/etc'}}}":                                                   "files go under in",
		"params: {m: a}\nsweep: {m: [b, c]}\nstages: {s: {uses: say, lazy: true, with: {word: $m}}, t: {uses: say}}\nchecks: [{metric: s.v, where: {m: a}, min: 0}]": "matches no combination",

		"- a":                                 "1:1: the workflow must be a mapping",
		"name: x":                             "1:1: the workflow has no stages",
		"stagse: {}":                          `1:1: the workflow: unknown field "stagse"; did you mean "stages"?`,
		"stages: {a: {uses: say}}\n---\nx: 1": "2:1: a second YAML document",
		"stages:\n\ta: 1":                     "indent with spaces",
		"stages: {a: {with: {word: ${x}}}}":   "1:27: not valid YAML: did not find expected ',' or '}'; inside [] or {}, put quotes",
		bomb.String():                         "the aliases or the nesting expand without bound",
		"stages: &s {a: *s}":                  "the aliases or the nesting expand without bound",
		"stages:\n  a: {uses: say}\n  a: {uses: say}":                                  `3:3: duplicate key "a", first on line 2`,
		"stages: {a: {uses: say}, A: {uses: say}}":                                     `1:26: the results of stage "A" would be in the way of a`,
		"stages: {../a: {uses: say}}":                                                  "1:10: a stage's name is",
		"stages: {a: {}}":                                                              "1:10: stage a needs either uses",
		"stages: {a: {uses: sya}}":                                                     `1:20: stage "a": unknown stage type "sya"; did you mean "say"?`,
		"stages: {a: {uses: say, wish: {}}}":                                           `1:25: stage a: unknown field "wish"; did you mean "with"?`,
		"stages: {a: {uses: say, with: {cuont: 1}}}":                                   `1:32: stage "a": unknown parameter "cuont"; did you mean "count"?`,
		"stages: {a: {uses: say, with: {count: 1.9}}}":                                 `1:39: stage "a": count must be a whole number from 0 to 1000, not "1.9"`,
		"stages: {a: {uses: say, with: {count: -1}}}":                                  `not "-1"`,
		"stages: {a: {uses: say, with: {rate: .nan}}}":                                 "rate must be a number",
		"stages: {a: {uses: say, with: {loud: no}}}":                                   "loud must be true or false",
		"stages: {a: {uses: say, with: {mode: plian}}}":                                `did you mean "plain"?`,
		"stages: {a: {uses: say, with: {sizes: [1, ~, 2]}}}":                           "sizes must be a whole number, not a list, a mapping or nothing",
		"stages: {a: {uses: say, with: {file: ./x}}}":                                  "file belongs under in",
		"stages: {a: {uses: say, with: {word: $x}}}":                                   `1:38: no parameter "x" is declared`,
		"stages: {a: {uses: say, in: {file: ./none}}}":                                 `1:36: stage "a": file: none does not exist`,
		"stages: {a: {uses: say, in: {file: ./*.none}}}":                               "no file matches",
		"stages: {a: {uses: say, in: {file: type.go}}}":                                "to mean the file, write ./type.go",
		"stages: {a: {uses: say, in: {after: ./type.go}}}":                             "after must be of kind text, not plain files",
		"stages: {a: {uses: say, resources: {memory: 8}}}":                             "memory must be a size with a unit",
		"stages: {first: {uses: say}, b: {uses: say, in: {after: frist}}}":             `there is no stage "frist"; did you mean "first"?`,
		"stages: {a: {uses: tally}, b: {uses: say, in: {after: a}}}":                   `1:55: stage "b": after must be of kind text, but stage "a" makes number; give it a stage that uses say`,
		"stages: {a: {uses: say}, b: {uses: say, in: {file: a/txet.txt}}}":             `did you mean "text.txt"?`,
		"stages: {a: {uses: say, in: {after: b}}, b: {uses: say, in: {after: a}}}":     `1:69: stage "b": a cycle: a reads b reads a`,
		"params: {x: {type: path}}\nstages: {a: {uses: say, in: {file: $x}}}":          "1:10: parameter x has no value; give it one with --set x=...",
		"params: {x: {type: int, default: 1.5}}\nstages: {a: {uses: say}}":             "1:34: parameter x must be a whole number",
		"params: {x: ./f}\nstages: {a: {uses: say, with: {word: $x}}}":                 "files go under in",
		"sweep: {x: [1]}\nstages: {a: {uses: say}}":                                    `1:9: no parameter "x"`,
		"params: {x: 1}\nsweep: {x: []}\nstages: {a: {uses: say}}":                     "2:12: the sweep over x needs a list with at least one value",
		"params: {x: 1}\nsweep: {x: [1, 1]}\nstages: {a: {uses: say}}":                 "2:16: the sweep has x=1 twice",
		"params: {x: 1, y: 1}\nsweep: {r: [{x: 1}, {y: 1}]}\nstages: {a: {uses: say}}": "must set the same parameters",
		"params: {x: 1, y: 1, z: 1}\nsweep: {x: " + hundred + ", y: " + hundred + ", z: " + hundred + "}\nstages: {a: {uses: say}}": "the sweep is too large",
		"params: {x: 1}\nsweep: {x: [1, 2]}\nstages: {a: {uses: say, with: {count: $x}, gather: x}}":                                "only its inputs can use $x",
		"params: {x: 1}\nsweep: {x: [1, 2]}\nstages: {a: {uses: say, with: {count: $x}}, b: {uses: say, in: {file: a}, gather: x}}": "file takes one input",
		"stages: {a: {run: x, with: {out: 1}}}":        `"out" becomes an environment variable`,
		"stages: {a: {run: x, with: {data: ./x.tsv}}}": "files go under in",
		"stages: {a: {run: x, env: [API_TOKEN]}}":      "list it under secrets",
		"stages: {a: {run: x, tools: [no-such-tool]}}": "is not on the PATH",
		"stages: {a: {uses: say, tools: [sh]}}":        "only a stage with run has tools",
	} {
		if _, err := workflow.Compile(workflow.Request{File: "w.yaml", Source: source}, types); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("%.200s\ngives: %.400v\nwant:  %s", source, err, message)
		}
	}
}

func TestDeclarationsAreChecked(t *testing.T) {
	type narrow struct {
		say
		N int32 `with:"n"`
	}
	type untagged struct {
		say
		F workflow.File `in:"f"`
	}
	for message, spec := range map[string]any{"not a pointer": &say{}, "with Run or Split": struct{}{}, "n must be a string": narrow{}, "f must be a File with a file tag": untagged{}} {
		if err := (&workflow.Type{Spec: spec}).Validate(); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("%T: %v", spec, err)
		}
	}
}

func numbers(n int) (all []int) {
	for i := range n {
		all = append(all, i)
	}
	return all
}

const swept = `
params: {seed: 1, method: mixed, word: x, size: 1}
sweep:
  method: [mixed, plain]
  seed: [1, 2, 3]
stages:
  base:    {uses: say, with: {word: $word}}
  mixed:   {uses: say, in: {after: base}, with: {word: "m${seed}"}}
  plain:   {uses: say, in: {after: base}, with: {word: p}}
  predict: {uses: say, in: {after: $method}, with: {word: "!"}}
  each:    {uses: say, in: {after: predict}, gather: seed, with: {count: 0}}
  report:  {uses: say, in: {after: predict}, gather: [method, seed], with: {word: .}}
`

func TestAStageRunsOnceForEachCombinationThatReachesIt(t *testing.T) {
	l := newLab(t)
	want(t, strings.ReplaceAll(statuses(l.run(swept)), ":ran", ""), "base mixed/seed=1 mixed/seed=2 mixed/seed=3 plain "+
		"predict/method=mixed,seed=1 predict/method=mixed,seed=2 predict/method=mixed,seed=3 predict/method=plain each/method=mixed each/method=plain report")
	want(t, l.read("out/report/text.txt"), "x m1 ! x m2 ! x m3 ! x p ! .")
	want(t, l.read("out/each/method=plain/text.txt"), "x p ! ")
	want(t, statuses(l.run(swept, "seed=2", "method=mixed")), "base:cached mixed:cached plain:cached predict:cached each:ran report:ran")
}

func TestRowsVaryTogether(t *testing.T) {
	const source = `
params: {species: none, dim: 0}
sweep: {organism: [{species: yeast, dim: 2}, {species: human, dim: 4}, {species: a/b, dim: 4}]}
stages:
  both: {uses: say, with: {word: $species, count: $dim}}
  dim:  {uses: say, with: {count: $dim}}
  all:  {uses: say, in: {after: both}, gather: dim}
`
	for set, ids := range map[string]string{
		"":              "both/species=yeast,dim=2 both/species=human,dim=4 both/species=a%2Fb,dim=4 dim/dim=2 dim/dim=4 all",
		"species=human": "both/species=human,dim=4 dim/dim=4 all",
		"dim=2":         "both/species=yeast both/species=human both/species=a%2Fb dim all",
	} {
		want(t, strings.ReplaceAll(statuses(newLab(t).run(source, strings.Fields(set)...)), ":ran", ""), ids)
	}
	_, err := workflow.Compile(workflow.Request{Source: source, Set: []string{"species=humna"}}, types)
	want(t, fmt.Sprint(err), `--set species: no row of the sweep over organism has species "humna"; did you mean "human"?`)
}

func FuzzCompile(f *testing.F) {
	f.Add(swept)
	f.Add("params: {a: {type: int, default: [1]}}\nstages: {s: &x {run: x, with: {v: $a}}, t: {<<: *x, in: {i: s/f}}}")
	f.Fuzz(func(t *testing.T, source string) {
		if strings.ContainsAny(source, "/~") {
			source = strings.NewReplacer("/", "_", "~", "null", "..", "_").Replace(source) // keeps it from walking the disk
		}
		if _, err := workflow.Compile(workflow.Request{File: "w.yaml", Source: source, Folder: "none"}, types); err != nil && !strings.HasPrefix(err.Error(), "w.yaml:") {
			t.Fatalf("an error without a place: %v", err)
		}
	})
}
