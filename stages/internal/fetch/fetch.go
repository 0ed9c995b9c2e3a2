// Package fetch downloads over HTTP from servers that stall, drop, throttle and lie.
package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/hashicorp/go-retryablehttp"
)

// A Client retries with back-off, and resumes where it can. It takes proxies from the environment.
type Client struct {
	// Stall is how long a server may send nothing.
	Stall time.Duration
	// Retries counts the tries in a row that get no further. The first waits Backoff, and each next twice as long.
	Retries int
	Backoff time.Duration
	// Progress, if set, is told the bytes so far and in all, or -1. Retrying is told the cause.
	Progress func(done, total int64)
	Retrying func(err error, wait time.Duration)
}

const userAgent = "pollux (+https://github.com/pollux/pollux)"

// Files must arrive as they are stored, or ranges and digests would mean nothing.
var transport = &http.Transport{Proxy: http.ProxyFromEnvironment, DisableCompression: true, ForceAttemptHTTP2: true, MaxIdleConnsPerHost: 8, IdleConnTimeout: time.Minute}

// ErrUnchanged says that the server still has the version that the caller has.
var ErrUnchanged = errors.New("unchanged")

// An UnreachableError is the last of a run of failures that another time might not bring.
type UnreachableError struct{ error }

func (e UnreachableError) Unwrap() error { return e.error }

// Get downloads an address to a path, and returns its version: an ETag, a date, or "". What an
// earlier Get left at the path is resumed. If the server has the known version, it returns ErrUnchanged.
func (c Client) Get(ctx context.Context, address, path, known string) (version string, err error) {
	f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return "", err
	}
	defer f.Close()
	saved, _ := os.ReadFile(path + ".version") // without it, the download starts over
	d := &download{Client: c, address: address, file: f, version: string(saved), known: known}
	err = c.retry(ctx, func() (attempt, error) {
		response, retry, err := d.try(ctx) //nolint:bodyclose // try has closed it
		return attempt{retry, d.size, response}, err
	})
	return d.version, err
}

// An attempt says whether another could do better, how far it got, and any answer that asks for a pause.
type attempt struct {
	retry    bool
	reached  int64
	response *http.Response
}

func (c Client) retry(ctx context.Context, try func() (attempt, error)) error {
	for failures, furthest := 0, int64(0); ctx.Err() == nil; failures++ {
		a, err := try()
		if !a.retry && ctx.Err() == nil {
			return err
		}
		if a.reached > furthest {
			failures, furthest = 0, a.reached
		}
		if failures >= c.Retries {
			return UnreachableError{err}
		}
		wait := min(retryablehttp.DefaultBackoff(c.Backoff, time.Minute, failures, a.response), 5*time.Minute)
		if c.Retrying != nil && ctx.Err() == nil {
			c.Retrying(err, wait)
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
	return context.Cause(ctx)
}

type download struct {
	Client
	address, version, known string
	file                    *os.File
	size                    int64
}

func (d *download) request(ctx context.Context) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, d.address, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("User-Agent", userAgent)
	d.size, err = d.file.Seek(0, io.SeekEnd)
	if d.size > 0 && d.version != "" && !strings.HasPrefix(d.version, "W/") {
		// Asking for the last byte again keeps the range valid when the file is whole already.
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", d.size-1))
		request.Header.Set("If-Range", d.version)
	} else if strings.HasSuffix(d.known, `"`) { // a date is compared below, as a server would call an older file unchanged
		request.Header.Set("If-None-Match", d.known)
	}
	return request, err
}

func (d *download) try(ctx context.Context) (_ *http.Response, retry bool, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(d.Stall, func() { cancel(fmt.Errorf("the server sent nothing for %v", d.Stall)) })
	defer watchdog.Stop()
	request, err := d.request(ctx)
	if err != nil {
		return nil, false, err
	}
	response, err := (&http.Client{Transport: transport}).Do(request)
	retry, _ = retryablehttp.DefaultRetryPolicy(context.Background(), response, err)
	if err != nil {
		return nil, retry, err
	}
	defer response.Body.Close()
	version := cmp.Or(response.Header.Get("ETag"), response.Header.Get("Last-Modified"))
	switch status := response.StatusCode; {
	case d.known != "" && (status == http.StatusNotModified || status == http.StatusOK && version == d.known):
		return response, false, ErrUnchanged
	case status == http.StatusOK:
		err = d.restart(version)
	case status == http.StatusPartialContent && version == d.version && strings.HasPrefix(response.Header.Get("Content-Range"), fmt.Sprintf("bytes %d-", d.size-1)):
		d.size, err = d.file.Seek(-1, io.SeekEnd)
	case status == http.StatusPartialContent || status == http.StatusRequestedRangeNotSatisfiable:
		return response, true, errors.Join(errors.New("the server could not resume"), d.restart(""))
	case status == http.StatusForbidden || status == http.StatusNotFound:
		return response, false, fmt.Errorf("the server answered %s; check the address, release and species", response.Status)
	default:
		return response, retry || status == http.StatusRequestTimeout, fmt.Errorf("the server answered %s", response.Status)
	}
	if err != nil {
		return response, false, err
	}
	retry, err = d.receive(ctx, response, watchdog)
	return response, retry, err
}

// receive appends the response's body to the file.
func (d *download) receive(ctx context.Context, response *http.Response, watchdog *time.Timer) (retry bool, err error) {
	total := response.ContentLength
	if total >= 0 {
		total += d.size
	}
	buffer := make([]byte, 256<<10)
	for {
		n, readErr := response.Body.Read(buffer)
		if _, err := d.file.Write(buffer[:n]); err != nil {
			return false, err
		}
		watchdog.Reset(d.Stall)
		d.size += int64(n)
		if d.Progress != nil {
			d.Progress(d.size, total)
		}
		if errors.Is(readErr, io.EOF) {
			return false, nil
		} else if readErr != nil {
			return true, fmt.Errorf("the download broke off after %d bytes: %w", d.size, cmp.Or(context.Cause(ctx), readErr))
		}
	}
}

// restart empties the file, and then notes which version it is to hold.
func (d *download) restart(version string) error {
	d.size, d.version = 0, version
	_, err := d.file.Seek(0, io.SeekStart)
	return errors.Join(err, d.file.Truncate(0), os.WriteFile(d.file.Name()+".version", []byte(version), 0o666))
}
