package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pollux/pollux/configs"
)

func (a *app) initCommand() *cobra.Command {
	return &cobra.Command{
		Use: "init NAME [FILE]", Short: "Copy a bundled workflow to NAME.yaml or FILE, to edit", ValidArgs: configs.Names(), Args: cobra.MaximumNArgs(2),
		RunE: func(_ *cobra.Command, args []string) error {
			args = append(args, "", "")
			name, path := args[0], cmp.Or(args[1], args[0]+".yaml")
			source, ok := configs.Workflow(name)
			if !ok {
				return fmt.Errorf("name a bundled workflow: %s", strings.Join(configs.Names(), ", "))
			}
			f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
			if errors.Is(err, fs.ErrExist) {
				return fmt.Errorf("%s exists already; name another file: pollux init %s FILE", path, name)
			} else if err != nil {
				return failed(err)
			}
			_, err = f.WriteString(source)
			if err = errors.Join(err, f.Close()); err != nil {
				return failed(err)
			}
			return show(a, map[string]string{"file": path}, func(w io.Writer) { fmt.Fprintf(w, "wrote %s; run it with: pollux run %[1]s\n", path) })
		},
	}
}
