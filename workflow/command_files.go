package workflow

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/pollux/pollux/artifacts"
)

const (
	wordStart = `(?:^|[\s=(,:<>|;&\[{\\\x60]|\b[rf])` // r and f as before Python's quotes
	rootStart = `(?:\$HOME|\$\{HOME\}|~)?/`
	// commandStart is what may come before a program's name.
	commandStart = `^\s*(?:(?:then|do|else|\{)\s+)?`
)

var (
	// absolutePaths match a quoted text, and a word, that starts from the root or from home. The groups are its quote and the path.
	absolutePaths = []*regexp.Regexp{
		regexp.MustCompile(wordStart + `(["'])(` + rootStart + `[^"'\n]+)["']`),
		regexp.MustCompile(wordStart + `(["']?)(` + rootStart + `[^\s"'$;|&<>(),:\\\x60]+)`),
	}
	unquoteHome = strings.NewReplacer(`"$HOME"/`, `$HOME/`, `"${HOME}"/`, `${HOME}/`)
	// What lies here belongs to the machine, and would keep any other from sharing the result. /* starts a comment.
	systemPath = regexp.MustCompile(`^/((dev|proc|sys|etc|(usr/)?s?bin)/|[*?\[])`)

	// These match a simple command up to a path.
	beforeTarget   = regexp.MustCompile(`>\s*$|\s(-o|--out|--output)[\s=]+$|` + commandStart + `(tee|touch|rm)\s([^=<]*\s)?$`)
	beforeLastCopy = regexp.MustCompile(commandStart + `(cp|mv)(\s+-\S+)*\s+[^-\s=<][^<]*\s$`)
	// unzip's -o means overwrite, and with -t the last path is a source.
	beforeSource = regexp.MustCompile(`\bunzip\s[^>]*$|\b(cp|mv)\s(.*\s)?(-[a-zA-Z]*t|--target)[^>]*$`)
	commandEnd   = regexp.MustCompile(`^["']?[ \t]*($|[;|&)\n#]|\d?>)`)
)

// isTarget reports whether the path between two parts of a script is only written to.
func isTarget(before, after string) bool {
	before = before[strings.LastIndexAny(before, ";|&(`\n")+1:]
	return !beforeSource.MatchString(before) && (beforeTarget.MatchString(before) || beforeLastCopy.MatchString(before) && commandEnd.MatchString(after))
}

// namedFiles maps the absolute paths in the script, but for targets, to the files that they name.
func (c command) namedFiles() (files map[string]string) {
	if !strings.Contains(c.Script, "/") {
		return nil
	}
	script := unquoteHome.Replace(c.Script)
	for _, pattern := range absolutePaths {
		for _, at := range pattern.FindAllStringSubmatchIndex(script, -1) {
			if !isTarget(script[:at[2]], script[at[5]:]) {
				addFiles(&files, script[at[4]:at[5]])
			}
		}
	}
	return files
}

// addFiles adds the files that a path or glob names. Home stays as written, so that all users share the key.
func addFiles(files *map[string]string, written string) {
	prefix, rest, _ := strings.Cut(written, "/")
	root := ""
	if prefix != "" {
		root = strings.TrimSuffix(os.Getenv("HOME"), "/")
	}
	pattern := root + "/" + rest
	if systemPath.MatchString(pattern) {
		return
	}
	matches, _ := filepath.Glob(pattern) // a malformed one can only be a name
	for _, path := range append(matches, pattern) {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			put(files, prefix+strings.TrimPrefix(path, root), path)
		}
	}
}

// identifyFiles returns the digests of the named files.
func (c command) identifyFiles(ctx context.Context, cache *artifacts.Cache) (digests map[string]string) {
	for written, path := range c.namedFiles() {
		if blob, err := cache.Identify(ctx, path); err == nil { // else the command cannot read it either
			put(&digests, written, blob.Digest.String())
		}
	}
	return digests
}

// checkFiles fails if the named files are not those in the key.
func (c command) checkFiles(job *Job) error {
	now := c.identifyFiles(job.Context, job.files.cache)
	if err := context.Cause(job.Context); err != nil {
		return err
	}
	for _, written := range union(c.Files, now) {
		if c.Files[written] != now[written] {
			return fmt.Errorf("%w. If the command itself writes it, write to $out instead, and cp it from there", changedError(written))
		}
	}
	return nil
}
