package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/hashicorp/go-hclog"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pollux/pollux/artifacts"
	"github.com/pollux/pollux/artifacts/s3"
	"github.com/pollux/pollux/configs"
	"github.com/pollux/pollux/stages"
	"github.com/pollux/pollux/workflow"
)

// workflowFlags choose a workflow's values.
type workflowFlags struct{ set, sweep []string }

func (f *workflowFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.set, "set", nil, "give a parameter a value: `name=value`")
	cmd.Flags().StringArrayVar(&f.sweep, "sweep", nil, "run for each of several values: `name=a,b`")
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return fmt.Errorf("name a workflow: a YAML file, or one of %s", strings.Join(configs.Names(), ", "))
		}
		return nil
	}
	cmd.ValidArgsFunction = func(_ *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		files, _ := filepath.Glob(prefix + "*.y*ml")
		return append(configs.Names(), files...), cobra.ShellCompDirectiveDefault
	}
}

// compile reads the workflow args[0], limited to the stages args[1:]. A file comes before a bundled workflow of its name.
func (f *workflowFlags) compile(args []string, types workflow.Catalogue) (*workflow.Graph, error) {
	request := workflow.Request{File: args[0], Folder: filepath.Dir(args[0]), Set: f.set, Sweep: f.sweep, Stages: args[1:]}
	source, err := os.ReadFile(args[0])
	request.Source = string(source)
	if err != nil {
		bundled, ok := configs.Workflow(args[0])
		if !ok && errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("there is no file %s, nor a bundled workflow of that name; those are %s", args[0], strings.Join(configs.Names(), ", "))
		} else if !ok {
			return nil, err
		}
		request.Source = bundled
	}
	return workflow.Compile(request, types)
}

// cacheFlags say where the caches are.
type cacheFlags struct {
	cache, remote string
	readOnly      bool
}

func (f *cacheFlags) addLocal(flags *pflag.FlagSet) {
	flags.StringVar(&f.cache, "cache", "", "the local cache's `folder` (default $POLLUX_CACHE, or pollux in the user's cache folder)")
}

func (f *cacheFlags) add(flags *pflag.FlagSet) {
	f.addLocal(flags)
	flags.StringVar(&f.remote, "remote", "", "a shared cache behind the local one: s3://bucket/prefix or a `folder` (default $POLLUX_REMOTE)")
	flags.BoolVar(&f.readOnly, "remote-read-only", false, "take results from the remote, and write nothing to it (default $POLLUX_REMOTE_READ_ONLY)")
}

func (f *cacheFlags) openLocal(ctx context.Context, log hclog.Logger) (*artifacts.Cache, error) {
	folder := cmp.Or(f.cache, os.Getenv("POLLUX_CACHE"))
	if strings.Contains(folder, "://") {
		return nil, errors.New("--cache is a local folder; a bucket goes in --remote")
	}
	if folder == "" {
		user, err := os.UserCacheDir()
		if err != nil {
			return nil, fmt.Errorf("%w; name a cache with --cache", err)
		}
		folder = filepath.Join(user, "pollux")
	}
	return artifacts.Open(ctx, folder, log)
}

func (f *cacheFlags) address() string { return cmp.Or(f.remote, os.Getenv("POLLUX_REMOTE")) }

func (f *cacheFlags) open(ctx context.Context, log hclog.Logger) (*artifacts.Cache, error) {
	cache, err := f.openLocal(ctx, log)
	if err != nil || f.address() == "" {
		return cache, err
	}
	// Anything but a plain no means yes, which is the safe side.
	readOnly := f.readOnly || !slices.Contains([]string{"", "0", "false"}, strings.ToLower(os.Getenv("POLLUX_REMOTE_READ_ONLY")))
	backend, err := openRemote(f.address())
	if err == nil {
		err = cache.Attach(ctx, backend, readOnly)
	}
	if err != nil {
		cache.Close(ctx)
	}
	return cache, err
}

func openRemote(address string) (artifacts.Backend, error) {
	if strings.HasPrefix(address, "http://") || strings.HasPrefix(address, "https://") {
		return nil, errors.New("write the remote as s3://bucket/prefix, and put the server's http://host:port in AWS_ENDPOINT_URL")
	}
	if strings.Contains(address, "://") {
		settings, err := s3.SettingsFromEnvironment()
		if err != nil {
			return nil, err
		}
		return s3.Open(address, settings)
	}
	// Making it would hide a typing mistake, or a share that is not mounted.
	if info, err := os.Stat(address); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("the remote %s is not a folder; create it first", address)
	}
	return artifacts.Disk(address), nil
}

// A deviceFlag knows whether it was given, as a user who has chosen needs no hint.
type deviceFlag struct {
	workflow.Device
	given bool
}

func (f *deviceFlag) Type() string { return "device" }
func (f *deviceFlag) Set(text string) error {
	for _, device := range []workflow.Device{workflow.CPU, workflow.CUDA} {
		if text == device.String() {
			*f = deviceFlag{device, true}
			return nil
		}
	}
	return errors.New("it must be cpu or cuda")
}

// limitFlags bound a run.
type limitFlags struct {
	jobs   int
	memory string
	device deviceFlag
	force  []string
}

func (f *limitFlags) add(flags *pflag.FlagSet) {
	flags.IntVarP(&f.jobs, "jobs", "j", runtime.GOMAXPROCS(0), "the number of `cores` to use")
	flags.StringVar(&f.memory, "memory", "", "the memory that running tasks may need in all, a `size` such as 8GB (default 80% of the machine's)")
	flags.Var(&f.device, "device", "`where` the stages that can use a GPU compute: cpu or cuda")
	flags.StringArrayVar(&f.force, "force", nil, "run this `stage` even if it is cached, and replace its result")
}

func (f *limitFlags) options() (options workflow.Options, err error) {
	options = workflow.Options{Jobs: f.jobs, Force: f.force, Release: release(), Kernels: stages.Kernels(), Documents: documents}
	options.Device, options.OpenGPU = f.device.Device, stages.OpenGPU
	if !f.device.given {
		options.GPUName = stages.GPUName
	}
	if f.jobs < 1 {
		return options, errors.New("--jobs must be at least 1")
	}
	if f.memory != "" {
		if options.Memory, err = workflow.ParseBytes(f.memory); err != nil {
			return options, fmt.Errorf("--memory %w", err)
		}
		options.Memory = max(options.Memory, 1)
		return options, nil
	}
	total, _ := memlimit.FromSystem() // if that is unknown, 0 sets no limit
	if container, err := memlimit.FromCgroup(); err == nil && container < total {
		total = container
	}
	options.Memory = int64(total / 5 * 4)
	return options, nil
}
