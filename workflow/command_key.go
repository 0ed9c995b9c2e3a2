package workflow

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"

	"github.com/pollux/pollux/artifacts"
)

// isProbe tells a command whose output identifies a tool from the name of a program.
func isProbe(tool string) bool { return strings.Contains(tool, " ") }

// A toolbox identifies each tool once in a run.
type toolbox struct{ sync.Map }

func (t *toolbox) identify(ctx context.Context, cache *artifacts.Cache, tool string, env []string) (string, error) {
	once, _ := t.LoadOrStore(fmt.Sprintf("%q", append(env, tool)), sync.OnceValues(func() (string, error) {
		if isProbe(tool) {
			output, err := probe(ctx, cache, tool, env)
			if err != nil {
				return "", fmt.Errorf("the tool's command %q failed: %w\n%s", tool, err, output)
			}
			return artifacts.Digest(sha256.Sum256(output)).String(), nil
		}
		program, err := exec.LookPath(tool)
		if err != nil {
			return "", err
		}
		blob, err := cache.Identify(ctx, program)
		return blob.Digest.String(), err
	}))
	return once.(func() (string, error))()
}

// resolve returns the command with the digests of its tools, variables and named files.
func (c command) resolve(ctx context.Context, tools *toolbox, cache *artifacts.Cache) (command, error) {
	resolved := c
	resolved.Tools, resolved.Env, resolved.Files = nil, nil, nil
	for tool := range c.Tools {
		digest, err := tools.identify(ctx, cache, tool, c.environment())
		if err != nil {
			return c, err
		}
		put(&resolved.Tools, tool, digest)
	}
	for name := range c.Env {
		put(&resolved.Env, name, "unset")
		if value, set := os.LookupEnv(name); set {
			resolved.Env[name] = artifacts.Digest(sha256.Sum256([]byte(value))).String()
		}
	}
	for written, path := range c.namedFiles() {
		if blob, err := cache.Identify(ctx, path); err == nil { // else the command cannot read it either
			put(&resolved.Files, written, blob.Digest.String())
		}
	}
	return resolved, ctx.Err()
}

var (
	// absolutePath matches a word or a quoted text that starts from the root or from home, with any > in front of it.
	absolutePath = regexp.MustCompile(`(?:^|(>\s*)|[\s=(,:<|;&])(?:["']((?:\$HOME|\$\{HOME\}|~)?/[^"'\n]+)["']|["']?((?:\$HOME|\$\{HOME\}|~)?/[^\s"'$;|&<>(),:]+))`)
	homePrefix   = regexp.MustCompile(`^[^/]+`)
	// What lies here belongs to the machine, and would keep any other from sharing the result.
	systemPath = regexp.MustCompile(`^/(dev|proc|sys|etc|(usr/)?s?bin)/`)
)

// namedFiles maps the absolute paths in the script that name a file, other than to redirect output to it, to that file.
func (c command) namedFiles() (files map[string]string) {
	if !strings.Contains(c.Script, "/") {
		return nil
	}
	for _, match := range absolutePath.FindAllStringSubmatch(c.Script, -1) {
		redirected, written := match[1] != "", match[2]+match[3]
		path := homePrefix.ReplaceAllLiteralString(written, os.Getenv("HOME"))
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && !redirected && !systemPath.MatchString(path) {
			put(&files, written, path)
		}
	}
	return files
}
