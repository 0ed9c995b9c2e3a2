package annotations

import (
	"fmt"
	"strings"
)

var evidenceGroups = map[string]string{
	"experimental": "EXP IDA IPI IMP IGI IEP", "high_throughput": "HTP HDA HMP HGI HEP", "phylogenetic": "IBA IBD IKR IRD",
	"computational": "ISS ISO ISA ISM IGC RCA", "author": "TAS NAS", "curator": "IC ND", "automatic": "IEA",
}

// codes expands groups, and fails on a name that is neither a group nor a code.
func codes(names []string) (set map[string]bool, err error) {
	set = map[string]bool{}
	for _, name := range names {
		known := false
		for group, members := range evidenceGroups {
			for code := range strings.FieldsSeq(members) {
				if strings.EqualFold(name, code) || name == group || name == "all" {
					set[code], known = true, true
				}
			}
		}
		if !known {
			return nil, fmt.Errorf("%q is neither one of GO's evidence codes nor a group of them, such as experimental", name)
		}
	}
	return set, nil
}
