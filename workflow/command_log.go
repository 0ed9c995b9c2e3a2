package workflow

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"slices"
	"strings"
)

// LogFile is where a command's output goes in its folder of results.
const LogFile = "pollux.log"

// keepLog stores any output with the secrets masked, and returns its last lines.
func (s *sandbox) keepLog(output io.Reader, secrets []string) (tail string, err error) {
	const tailLines, tailWidth = 20, 400
	buffered := bufio.NewReader(output)
	if first, _ := buffered.Peek(1); len(first) == 0 {
		return "", nil
	}
	var masked [][]byte
	for _, name := range secrets {
		// In pieces too, as a log has lines, and a shell's trace or JSON breaks a text at its quotes.
		pieces := bytes.FieldsFunc([]byte(os.Getenv(name)), func(r rune) bool { return strings.ContainsRune("\n\r'\"\\", r) })
		masked = append(masked, slices.DeleteFunc(pieces, func(piece []byte) bool { return len(piece) < 4 && len(pieces) > 1 })...)
	}
	slices.SortFunc(masked, func(a, b []byte) int { return len(b) - len(a) })
	var last []string
	blob, err := s.files.cache.Write(func(w io.Writer) (err error) {
		lines := bufio.NewScanner(buffered)
		lines.Buffer(nil, 2*longestLogLine)
		for lines.Split(splitLog); err == nil && lines.Scan(); {
			line := lines.Bytes()
			for _, secret := range masked {
				line = bytes.ReplaceAll(line, secret, []byte("***"))
			}
			last = append(last[max(0, len(last)-tailLines+1):], string(line[max(0, len(line)-tailWidth):]))
			s.Log.Debug("output", "line", strings.TrimSpace(last[len(last)-1]))
			_, err = w.Write(line)
		}
		return err
	})
	if err == nil {
		s.mu.Lock()
		s.log = &File{Name: LogFile, Blob: blob}
		s.mu.Unlock()
	}
	return strings.Join(last, ""), err
}

const longestLogLine = 16 << 20

// splitLog ends a line at a progress bar's carriage return too, and keeps the ends.
func splitLog(data []byte, atEOF bool) (int, []byte, error) {
	end := bytes.IndexAny(data, "\r\n") + 1
	if end == 0 && (atEOF || len(data) >= longestLogLine) {
		end = len(data)
	}
	if end == 0 {
		return 0, nil, nil
	}
	return end, data[:end], nil
}
