package download

import (
	"context"
	"io"
	"net/url"
	"path"
	"strings"

	"github.com/pollux/pollux/artifacts"
	"github.com/pollux/pollux/artifacts/s3"
	"github.com/pollux/pollux/stages/internal/fetch"
)

// transfer is fetch.Client.Get for every scheme.
func transfer(ctx context.Context, client fetch.Client, address, to, known string) (version string, err error) {
	u, _ := url.Parse(address)
	var backend artifacts.Backend = artifacts.Disk("/")
	switch u.Scheme {
	case "http", "https":
		return client.Get(ctx, address, to, known)
	case "s3":
		settings, err := s3.SettingsFromEnvironment()
		if err == nil {
			backend, err = s3.Open("s3://"+u.Host, settings)
		}
		if err != nil {
			return "", err
		}
	}
	return client.Copy(ctx, to, known, func() (io.ReadCloser, string, error) {
		name := strings.TrimPrefix(path.Clean(u.Path), "/")
		object, err := backend.Stat(ctx, name)
		if err != nil {
			return nil, "", err
		}
		body, err := backend.Get(ctx, name)
		return body, object.Version, err
	})
}
