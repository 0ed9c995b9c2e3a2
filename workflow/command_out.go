package workflow

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// collect moves $out into the cache. A link gives the content of its file.
func (s *sandbox) collect(c command) error {
	if info, err := os.Lstat(s.out); err != nil || !info.IsDir() {
		return errors.New("$out must stay a folder of its own; the command removed it, or made it a link")
	}
	out := os.DirFS(s.out)
	var names []string
	err := fs.WalkDir(out, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if info, err := fs.Stat(out, name); err != nil || !info.Mode().IsRegular() {
			return fmt.Errorf("$out/%s cannot be stored: it is not a file, a folder or a link to a file", name)
		} else if name == LogFile || name == exportedFile {
			return fmt.Errorf("$out/%s has a name that Pollux uses; choose another", name)
		}
		// Links go first, while what they point to is still in place.
		if entry.Type().IsRegular() {
			names = append(names, name)
		} else {
			names = slices.Insert(names, 0, name)
		}
		return nil
	})
	// A script that names TMPDIR means to leave files there.
	if err == nil && names == nil && !strings.Contains(c.Script, "TMPDIR") {
		if strays := s.strays(); strays != nil {
			return fmt.Errorf("the command left $out empty, and wrote %s in its working folder, which is not kept; write results into $out, or delete them if they are none", strings.Join(strays, ", "))
		}
	}
	for _, name := range names {
		if err == nil {
			_, err = s.Move(name, filepath.Join(s.out, name))
		}
	}
	return err
}

// temporary matches hidden names, and those that mktemp, Python and R make up.
var temporary = regexp.MustCompile(`^(\.|R?tmp|__pycache__$)`)

// strays names the first few files in the working folder that look like results.
func (s *sandbox) strays() (names []string) {
	_ = fs.WalkDir(os.DirFS(s.work), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || len(names) == 5:
			return fs.SkipAll
		case name != "." && temporary.MatchString(entry.Name()):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case entry.Type().IsRegular():
			names = append(names, name)
		}
		return nil
	})
	return names
}
