package fetch

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
)

// Copy is Get for a source that cannot resume, such as a bucket or a file. open returns its content and version.
func (c Client) Copy(ctx context.Context, path, known string, open func() (io.ReadCloser, string, error)) (version string, err error) {
	err = c.retry(ctx, func() (attempt, error) {
		var body io.ReadCloser
		var err error
		if body, version, err = open(); err != nil {
			_, offline := errors.AsType[net.Error](err)
			return attempt{retry: offline && !errors.Is(err, os.ErrNotExist) && !errors.Is(err, os.ErrPermission)}, err
		}
		defer body.Close()
		defer context.AfterFunc(ctx, func() { _ = body.Close() })()
		if version == known && known != "" {
			return attempt{}, ErrUnchanged
		}
		f, err := os.Create(path)
		if err != nil {
			return attempt{}, err
		}
		_, err = io.Copy(f, body)
		_, local := errors.AsType[*os.PathError](err)
		return attempt{retry: err != nil && !local}, errors.Join(err, f.Close())
	})
	return version, err
}
