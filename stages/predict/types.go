package predict

import "github.com/pollux/pollux/workflow"

// Types are the family's stage types.
var Types = workflow.Catalogue{Type, Annotate}
