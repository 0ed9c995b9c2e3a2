package workflow

import (
	"cmp"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pollux/pollux/workflow/internal/syntax"
)

var commandType = &Type{Name: "run", Version: 2, Makes: KindFiles, Spec: command{}}

// A command is a stage with run. Its inputs are in its Task.
type command struct {
	Script string            `with:"run"`
	With   map[string]string `with:"with"`
	// Tools and Env map names to digests, which resolve fills in.
	Tools   map[string]string `with:"tools"`
	Env     map[string]string `with:"env"`
	Secrets []string          `with:"secrets"`
	// Files has the digests of those that the script names by an absolute path.
	Files map[string]string `with:"files"`
}

var (
	// Names that Pollux sets, or that would change how bash itself behaves.
	reservedVariable = regexp.MustCompile(`^(out|cpus|PATH|HOME|TMPDIR|IFS|ENV|PWD|UID|EUID|PPID|SHELLOPTS|PS4|BASH.*|RANDOM|SRANDOM|SECONDS|LINENO|OPTIND|OPTERR|SHLVL|OLDPWD|GROUPS|EPOCH.*|FUNCNAME|PIPESTATUS|HISTCMD|DIRSTACK|_)$`)
	secretVariable   = regexp.MustCompile(`(?i)SECRET|TOKEN|PASSW|CREDENTIAL|(^|_)KEY(_|$)`)
)

// commandInputs returns a field for each name under in.
func (b *builder) commandInputs() (fields []Field) {
	for _, key := range cmp.Or(b.def.body.Get("in"), &syntax.Node{}).Keys {
		fields = append(fields, Field{Name: key.Text, IsInput: true, IsList: true, Kinds: []string{KindAny}, takesFolders: true})
	}
	return fields
}

func (b *builder) command() command {
	body := b.def.body
	c := command{Script: body.Get("run").Text}
	if strings.TrimSpace(c.Script) == "" {
		b.fail(body.Get("run").Pos, "run must be a bash command, as text")
	}
	taken := map[string]bool{}
	variable := func(name *syntax.Node, mayBeReserved bool) string {
		if !paramName.MatchString(name.Text) || reservedVariable.MatchString(name.Text) && !mayBeReserved || taken[name.Text] {
			b.fail(name.Pos, "%q becomes an environment variable, so it must be letters, digits and _, and not be taken; rename it", name.Text)
		}
		taken[name.Text] = true
		return name.Text
	}
	for _, key := range cmp.Or(body.Get("in"), &syntax.Node{}).Keys {
		variable(key, false)
	}
	for _, key := range cmp.Or(body.Get("with"), &syntax.Node{}).Keys {
		var lines []string
		for _, item := range b.value(body.Get("with"), key.Text).Elements() {
			if item.IsPath || mentionsPath(item.Text) {
				b.fail(item.Pos, "%s is given a path, whose content the cache could not follow; files go under in", key.Text)
			} else if item.Kind != syntax.Scalar || strings.Contains(item.Text, "\x00") {
				b.fail(item.Pos, "%s must be text or a list of texts", key.Text)
			}
			lines = append(lines, item.Text)
		}
		put(&c.With, variable(key, false), strings.Join(lines, "\n"))
	}
	for _, name := range b.value(body, "env").Elements() {
		if secretVariable.MatchString(name.Text) {
			b.fail(name.Pos, "%s looks like a secret; list it under secrets, which keeps it out of keys and logs", name.Text)
		}
		put(&c.Env, variable(name, name.Text == "PATH" || name.Text == "HOME"), "")
	}
	for _, name := range b.value(body, "secrets").Elements() {
		c.Secrets = append(c.Secrets, variable(name, false))
	}
	slices.Sort(c.Secrets)
	for _, tool := range b.value(body, "tools").Elements() {
		if _, err := exec.LookPath(tool.Text); err != nil && !isProbe(tool.Text) {
			b.fail(tool.Pos, "the tool %q is not on the PATH; a script of your own goes under in", tool.Text)
		}
		put(&c.Tools, tool.Text, "")
	}
	return c
}

// mentionsPath reports whether a text is a relative path, or has a word that is the absolute path of something.
func mentionsPath(text string) bool {
	return strings.HasPrefix(text, "./") || strings.HasPrefix(text, "../") || slices.ContainsFunc(strings.Fields(strings.ReplaceAll(text, "=", " ")), func(word string) bool {
		return filepath.IsAbs(word) && filepath.Clean(word) != "/" && !strings.HasPrefix(word, "/dev/") && pathExists(word)
	})
}

// environment returns the variables that the command and its tools' probes get from ours.
func (c command) environment() []string {
	env := []string{"LANG=C.UTF-8", "PYTHONDONTWRITEBYTECODE=1"}
	for _, name := range append([]string{"PATH", "HOME"}, slices.Sorted(maps.Keys(c.Env))...) {
		if value, set := os.LookupEnv(name); set {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// put leaves an unused map nil, and so out of the key.
func put(m *map[string]string, key, value string) {
	if *m == nil {
		*m = map[string]string{}
	}
	(*m)[key] = value
}
