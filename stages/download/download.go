// Package download has the stages that fetch files: from any address, and from the providers of networks and labels.
package download

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path"
	"strings"

	"github.com/pollux/pollux/artifacts"
	"github.com/pollux/pollux/workflow"
)

func declare(name, help, files string, spec any) *workflow.Type {
	return &workflow.Type{Name: name, Version: 1, Help: help, Makes: workflow.KindFiles, Unexported: true, Local: true, Spec: spec, Results: []workflow.Result{{Name: "*", Help: files}}}
}

// Any is the stage type download.
var Any = declare("download", "Downloads one file. Without sha256, every run asks the server whether it has changed.", "the file", anyFile{})

type anyFile struct {
	URL    string  `with:"url" help:"an http, https, s3 or file address"`
	SHA256 *string `with:"sha256" help:"the digest that the file must have"`
	Name   *string `with:"name" help:"the file's name, if not the end of the address"`
}

func (a anyFile) name() string {
	address, _ := url.Parse(a.URL)
	return *cmp.Or(a.Name, new(path.Base(address.Path)))
}

func (a anyFile) digests() []string {
	if a.SHA256 == nil {
		return nil
	}
	return []string{*a.SHA256}
}

func (a anyFile) Check() error {
	if err := errors.Join(checkAddress("url", a.URL), checkDigests(a.digests())); err != nil {
		return err
	}
	if artifacts.CheckName(a.name()) != nil || strings.Contains(a.name(), "/") {
		return fmt.Errorf("%q will not do as the file's name; set name to a plain one", a.name())
	}
	return nil
}

func (a anyFile) Volatile() bool { return a.SHA256 == nil }

func (a anyFile) Run(job *workflow.Job) error {
	s := &session{Job: job, digests: a.digests()}
	return s.getAll(target{a.URL, a.name()})
}

func checkAddress(parameter, text string) error {
	address, err := url.Parse(text)
	switch {
	case err != nil:
		return fmt.Errorf("%s is not an address", parameter)
	case address.User != nil:
		return fmt.Errorf("%s has a user or password, which would end up in the run record; use a run stage with secrets", parameter)
	case address.Scheme == "file" && (address.Host == "" || address.Host == "localhost") && path.IsAbs(address.Path):
		return nil
	case address.Host == "" || address.Scheme != "http" && address.Scheme != "https" && address.Scheme != "s3":
		return fmt.Errorf("%s must start with http://, https://, s3:// or file:///", parameter)
	}
	return nil
}

func checkDigests(digests []string) error {
	for _, text := range digests {
		if new(artifacts.Digest).UnmarshalText([]byte(text)) != nil {
			return fmt.Errorf("sha256 must be 64 hexadecimal digits, not %q", text)
		}
	}
	return nil
}
