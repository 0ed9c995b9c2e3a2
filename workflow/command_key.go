package workflow

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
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
	resolved.Tools, resolved.Env = nil, nil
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
	resolved.Files = c.identifyFiles(ctx, cache)
	return resolved, ctx.Err()
}
