package artifacts

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"
)

// A Record is the result of a computation.
type Record struct {
	Key Key `json:"key"`
	// Maker says what computed it, for people.
	Maker string `json:"maker"`
	// Files are sorted by name.
	Files []File `json:"files"`
	// Log is what the computation printed, if anything.
	Log     *File              `json:"log,omitempty"`
	Metrics map[string]float64 `json:"metrics,omitempty"`
	Notes   []string           `json:"notes,omitempty"`
	Seconds float64            `json:"seconds"`
	Sources []Source           `json:"sources,omitempty"`
	// GPU names the card that computed it or its parts, if one did.
	GPU string `json:"gpu,omitempty"`
	// Replaces is when it was computed on purpose in place of another. Between two
	// records for a key the later such time wins, and else the first in the remote.
	Replaces time.Time `json:"replaces,omitzero"`
	// Parts are the records that it was built from. It does not need them.
	Parts []Key `json:"parts,omitempty"`
}

// A Source is where one of a record's files was downloaded from.
type Source struct {
	Address string `json:"address"`
	// Version is what the server called this content, and Checked when it last did.
	Version string    `json:"version,omitempty"`
	Checked time.Time `json:"checked"`
	File    File      `json:"file"`
}

// AllFiles is Files and the Log.
func (r *Record) AllFiles() []File {
	if r.Log == nil {
		return r.Files
	}
	return append(slices.Clip(r.Files), *r.Log)
}

// CheckName rejects a file name that could lead out of a folder, or break a line of a table.
func CheckName(name string) error {
	if !fs.ValidPath(name) || name == "." || strings.ContainsAny(name, "\x00\r\n") {
		return fmt.Errorf("the file name %q must be a relative path in UTF-8, without .. or line breaks", name)
	}
	return nil
}

var errDamaged = errors.New("damaged record")

// seal puts a line with its digest in front of v's JSON, so that any damage shows.
func seal[T any](v T) ([]byte, error) {
	body, err := json.Marshal(v)
	return fmt.Appendf(nil, "%x\n%s", sha256.Sum256(body), body), err
}

func unseal[T any](data []byte) (v T, err error) {
	sum, body, _ := bytes.Cut(data, []byte("\n"))
	if string(sum) != Digest(sha256.Sum256(body)).String() || json.Unmarshal(body, &v) != nil {
		return v, errDamaged
	}
	return v, nil
}

func decodeRecord(key Key, data []byte) (*Record, error) {
	record, err := unseal[Record](data)
	if err != nil || record.Key != key || slices.ContainsFunc(record.AllFiles(), func(f File) bool { return CheckName(f.Name) != nil }) {
		return nil, errDamaged
	}
	return &record, nil
}
