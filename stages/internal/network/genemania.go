package network

import (
	"io"
	"strings"

	"github.com/pollux/pollux/stages/internal/table"
)

// A Listed network is a row of GeneMANIA's networks.txt.
type Listed struct{ File, Group string }

// ReadGeneMANIAIndex reads networks.txt. It returns nothing if the file is something else.
func ReadGeneMANIAIndex(name string, file io.Reader) ([]Listed, error) {
	return table.Read(name, file, func(r *table.Reader) (all []Listed, err error) {
		if !r.Next() || r.Find("File_Name") != 0 || r.Find("Network_Group_Name") != 1 {
			return nil, nil
		}
		for r.Next() {
			if len(r.Fields) < 2 || strings.Contains(r.Fields[0], "/") || strings.HasPrefix(r.Fields[0], ".") {
				return nil, r.Errorf("expected a file's name and its group")
			}
			all = append(all, Listed{r.Fields[0], r.Fields[1]})
		}
		return all, nil
	})
}
