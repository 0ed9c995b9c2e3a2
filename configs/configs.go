// Package configs holds the workflows that are bundled in the binary.
package configs

import (
	"embed"
	"strings"
)

//go:embed *.yaml
var files embed.FS

// Workflow returns the text of a bundled workflow.
func Workflow(name string) (source string, ok bool) {
	data, err := files.ReadFile(name + ".yaml")
	return string(data), err == nil
}

// Names returns the bundled workflows' names, sorted.
func Names() (names []string) {
	entries, _ := files.ReadDir(".") // an embedded folder is always readable
	for _, entry := range entries {
		names = append(names, strings.TrimSuffix(entry.Name(), ".yaml"))
	}
	return names
}
