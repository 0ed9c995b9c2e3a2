// Package topology embeds networks by the methods that the papers compare.
package topology

import "github.com/pollux/pollux/workflow"

// Types are the family's stage types.
var Types workflow.Catalogue
