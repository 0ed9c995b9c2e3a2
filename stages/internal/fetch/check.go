package fetch

import (
	"archive/zip"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"

	"github.com/klauspost/compress/gzip"

	"github.com/pollux/pollux/stages/internal/table"
)

// Check rejects a file that cannot be what its name says: an empty one, an error page, a broken archive.
func Check(ctx context.Context, file, name string) error {
	f, err := os.Open(file)
	if err != nil {
		return err
	}
	defer f.Close()
	defer context.AfterFunc(ctx, func() { _ = f.Close() })()
	start := make([]byte, 512)
	n, _ := f.ReadAt(start, 0) // a short file ends it early
	size, err := f.Seek(0, io.SeekEnd)
	switch extension := path.Ext(name); {
	case err != nil:
		return err
	case size == 0:
		return errors.New("the file is empty")
	case table.IsWebPage(string(start[:n])) && !slices.Contains([]string{".html", ".htm", ".xml", ".owl", ".svg", ".xgmml", ".graphml"}, extension):
		return errors.New("the server sent a web page in place of the file")
	case extension == ".zip":
		_, err = zip.NewReader(f, size)
	case extension == ".gz":
		err = checkGzip(io.NewSectionReader(f, 0, size), uint64(size))
	}
	if err != nil {
		return cmp.Or(ctx.Err(), fmt.Errorf("the archive is cut short or damaged: %w", err))
	}
	return nil
}

func checkGzip(file io.Reader, size uint64) error {
	text, err := gzip.NewReader(file)
	for total := uint64(0); err == nil; {
		var n int64
		if n, err = io.CopyN(io.Discard, text, 16<<20); errors.Is(err, io.EOF) {
			return nil
		}
		total += uint64(n)
		err = errors.Join(err, table.CheckSize(total, size))
	}
	return err
}
