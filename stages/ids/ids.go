// Package ids serves the stages that take tables of gene ids, or a species.
package ids

import (
	"slices"
	"strings"

	"github.com/pollux/pollux/stages/internal/geneid"
	"github.com/pollux/pollux/workflow"
)

// Tables picks the tables of ids from an input given for them: of a folder or
// download that has a provider's tables, only those, and else every file.
func Tables(input workflow.Input) (files []workflow.File) {
	for _, member := range input {
		if tables := ProvidersTables(member); tables != nil {
			files = append(files, tables...)
		} else {
			files = append(files, member.Files...)
		}
	}
	return files
}

// ProvidersTables returns the providers' tables of ids among some files.
func ProvidersTables(member workflow.Member) (files []workflow.File) {
	for _, file := range slices.Backward(member.Files) { // STRING's info, with the preferred names, before its aliases
		if geneid.IsProvidersTable(file.Name) {
			files = append(files, file)
		}
	}
	return files
}

// Input makes a step's input of the tables, which is empty without any.
func Input(tables []workflow.File) workflow.Input {
	if len(tables) == 0 {
		return nil
	}
	return workflow.InputOf(tables...)
}

// Load reads the tables that Tables picks.
func Load(job *workflow.Job, input workflow.Input) (*geneid.Table, error) {
	var table geneid.Table
	for _, member := range input {
		files := member.Files
		if member.Kind == workflow.KindFiles {
			files = Tables(workflow.Input{member})
		}
		for _, file := range files {
			if err := job.Read(file, table.Read); err != nil {
				return nil, err
			}
		}
	}
	return &table, nil
}

// Bytes is about the memory that Load needs.
func Bytes(tables []workflow.File) (total int64) {
	for _, file := range tables {
		total += 3 * TextSize(file)
	}
	return total
}

// TextSize is about a file's size once it is decompressed.
func TextSize(file workflow.File) int64 {
	if strings.HasSuffix(file.Name, ".gz") || strings.HasSuffix(file.Name, ".zip") {
		return 6 * file.Size
	}
	return file.Size
}
