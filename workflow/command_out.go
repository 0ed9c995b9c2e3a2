package workflow

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pollux/pollux/artifacts"
)

// collect moves $out into the cache. A link gives the content of its file.
func (s *sandbox) collect(c command) error {
	files, err := s.listOut()
	if err != nil {
		return err
	}
	// A script that names TMPDIR means to leave files there.
	if !slices.ContainsFunc(files, isFile) && !strings.Contains(c.Script, "TMPDIR") {
		if strays := s.strays(); strays != nil {
			return fmt.Errorf("the command left $out empty, and wrote %s in its working folder, which is not kept; write results into $out, or delete them if they are none", strings.Join(strays, ", "))
		}
	}
	for _, file := range files {
		if isFile(file) {
			file.Blob, err = s.files.cache.Adopt(s.Context, filepath.Join(s.out, file.Name))
		} else {
			file.Blob, err = s.files.cache.Write(func(io.Writer) error { return nil })
		}
		if err := cmp.Or(err, s.add(file)); err != nil {
			return err
		}
	}
	return nil
}

func isFile(f File) bool { return f.Mode != artifacts.EmptyFolder }

// listOut names what is to be stored. Links come first, to be read while what they point to is still in place.
func (s *sandbox) listOut() ([]File, error) {
	if info, err := os.Lstat(s.out); err != nil || !info.IsDir() {
		return nil, errors.New("$out must stay a folder of its own; the command removed it, or made it a link")
	}
	var links, files []File
	err := fs.WalkDir(os.DirFS(s.out), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		if last := len(files) - 1; last >= 0 && files[last].Name == path.Dir(name) { // which is not empty after all
			files = files[:last]
		}
		full := filepath.Join(s.out, name)
		switch info, err := os.Stat(full); {
		case name == LogFile || name == exportedFile:
			return fmt.Errorf("$out/%s has a name that Pollux uses; choose another", name)
		case entry.IsDir():
			files = append(files, File{Name: name, Mode: artifacts.EmptyFolder})
		case err != nil || !info.Mode().IsRegular():
			return fmt.Errorf("$out/%s cannot be stored: it is not a file, a folder or a link to a file", name)
		case entry.Type().IsRegular():
			files = append(files, File{Name: name, Mode: modeOf(full, info.Mode())})
		default:
			links = append(links, File{Name: name, Mode: modeOf(full, info.Mode())})
		}
		return nil
	})
	return append(links, files...), err
}

// modeOf takes a read-only file for executable only if it starts like a program, as cp passes on the mode that all inputs have.
func modeOf(file string, mode fs.FileMode) artifacts.Mode {
	if mode&0o100 != 0 && (mode&0o200 != 0 || isProgram(file)) {
		return artifacts.Executable
	}
	return ""
}

func isProgram(file string) bool {
	f, err := os.Open(file)
	if err != nil {
		return false
	}
	defer f.Close()
	start, _ := io.ReadAll(io.LimitReader(f, 4))
	const script, elf, machO, universal = "#!", "\x7fELF", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe"
	return strings.HasPrefix(string(start), script) || slices.Contains([]string{elf, machO, universal}, string(start))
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
