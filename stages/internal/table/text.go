package table

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The limits on a file, all far beyond any real one.
const (
	maxLine = 64 << 20
	maxText = 256 << 30
	// Past smallText, a file may grow maxRatio-fold in decompression. Tables compress about tenfold.
	smallText, maxRatio = 64 << 20, 250
)

// CheckSize refuses so much text from so many stored bytes, if that is past the limits.
func CheckSize(text, stored uint64) error {
	if text > maxText || text > smallText && text/maxRatio > stored {
		return fmt.Errorf("the file expands past the limit of %d GiB, or %d times its size", maxText>>30, maxRatio)
	}
	return nil
}

type countingReader struct {
	io.Reader
	count uint64
}

func (c *countingReader) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.count += uint64(n)
	return n, err
}

// A block is whole lines, or else the reason why there are no more.
type block struct {
	text string
	err  error
}

// decode sends a file's text in blocks, the last with an error, which is io.EOF if all is well.
// It runs beside the parser, as decompressing takes as long as parsing.
func decode(file io.Reader, blocks chan<- block, stop <-chan struct{}) {
	defer close(blocks)
	send := func(b block) bool {
		select {
		case blocks <- b:
			return b.err == nil
		case <-stop:
			return false
		}
	}
	stored := &countingReader{Reader: file}
	buffered := bufio.NewReaderSize(stored, 32<<10)
	file = buffered
	if magic, _ := buffered.Peek(2); string(magic) == "\x1f\x8b" {
		var err error
		if file, err = gzip.NewReader(buffered); err != nil {
			send(block{err: damaged(err)})
			return
		}
	}
	file = transform.NewReader(file, unicode.BOMOverride(transform.Nop))
	buffer, total := make([]byte, 0, 16<<10), uint64(0)
	for {
		var err error
		for len(buffer) < cap(buffer) && err == nil {
			var n int
			n, err = file.Read(buffer[len(buffer):cap(buffer)])
			buffer, total = buffer[:len(buffer)+n], total+uint64(n)
		}
		// A CR at the very end may be half of a CRLF.
		end := bytes.LastIndexByte(buffer, '\n') + 1
		end += bytes.LastIndexByte(buffer[end:max(end, len(buffer)-1)], '\r') + 1
		switch {
		case errors.Is(err, io.EOF):
			end = len(buffer)
		case err != nil:
			err = damaged(err)
		case end == 0 && len(buffer) >= maxLine:
			err = fmt.Errorf("the line is longer than the limit of %d MiB", maxLine>>20)
		default:
			err = CheckSize(total, stored.count)
		}
		if nul := bytes.IndexByte(buffer, 0); nul >= 0 {
			end, err = bytes.LastIndexByte(buffer[:nul], '\n')+1, errors.New("this is not a text file; export it as TSV or CSV in UTF-8")
		}
		if !send(block{string(buffer[:end]), err}) {
			return
		}
		if rest := buffer[end:]; end == 0 || cap(buffer) < 256<<10 {
			buffer = append(make([]byte, 0, 2*cap(buffer)), rest...)
		} else {
			buffer = append(buffer[:0], rest...)
		}
	}
}

func damaged(err error) error {
	if errors.Is(err, io.EOF) { // which must not pass for the end of the file
		err = io.ErrUnexpectedEOF
	}
	return fmt.Errorf("the file is cut short or damaged: %w", err)
}
