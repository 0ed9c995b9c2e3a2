// Package neural embeds networks by the methods that the papers compare.
package neural

import "github.com/pollux/pollux/workflow"

// Types are the family's stage types.
var Types workflow.Catalogue
