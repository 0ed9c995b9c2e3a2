// Pollux runs cached workflows of gene-network stages.
package main

import (
	"os"

	"github.com/pollux/pollux/cmd/cli"
)

func main() { os.Exit(cli.Main()) }
