package main

import (
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/pollux/pollux/cmd/cli"
	"github.com/pollux/pollux/workflow"
)

var update = flag.Bool("update", false, "rewrite the generated pages and the scripts' expected files")

// greet is a stage type such as another module would add.
type greet struct {
	Name string `with:"full_name" help:"whom to greet"`
}

func (g greet) Run(job *workflow.Job) error {
	return job.Write("greeting.txt", func(w io.Writer) error {
		_, err := fmt.Fprintln(w, "hello,", g.Name)
		return err
	})
}

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"pollux": main,
		"extended": func() {
			if name := os.Getenv("FAKE_GPU"); name != "" && os.Args[1] == "slurm-worker" {
				os.Exit(workWithGPU(name))
			}
			os.Exit(cli.Main(&workflow.Type{Name: "greet", Version: 1, Help: "Greets.", Makes: "greeting", Spec: greet{}, Results: []workflow.Result{{Name: "greeting.txt"}}}, tallyType, climbType))
		},
	})
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func realS3() bool { return os.Getenv("POLLUX_TEST_S3") != "" && os.Getenv("AWS_ENDPOINT_URL") != "" }

// bucket returns the variables for an empty remote: in the real bucket that POLLUX_TEST_S3 names, or else in a fake.
func bucket(t testing.TB) []string {
	if realS3() {
		vars := []string{"BUCKET=" + os.Getenv("POLLUX_TEST_S3") + "/" + rand.Text()}
		for _, name := range []string{"AWS_ENDPOINT_URL", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_REGION"} {
			vars = append(vars, name+"="+os.Getenv(name))
		}
		return vars
	}
	memory := s3mem.New()
	must(t, memory.CreateBucket("bucket"))
	server := httptest.NewServer(gofakes3.New(memory).Server())
	t.Cleanup(server.Close)
	return []string{"BUCKET=s3://bucket/prefix", "AWS_ENDPOINT_URL=" + server.URL, "AWS_ACCESS_KEY_ID=id", "AWS_SECRET_ACCESS_KEY=fakesecret123", "AWS_REGION=us-east-1"}
}

func TestScripts(t *testing.T) {
	root, err := filepath.Abs("../..")
	must(t, err)
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script", UpdateScripts: *update,
		Setup: func(env *testscript.Env) error {
			env.Vars = append(append(env.Vars, bucket(t)...), "POLLUX_CACHE="+filepath.Join(env.WorkDir, ".cache"), "ROOT="+root, "SLURM_CONF="+realSlurm())
			return nil
		},
		Condition: func(name string) (bool, error) {
			holds, known := map[string]bool{"real-s3": realS3(), "real-slurm": realSlurm() != ""}[name]
			if !known {
				return false, fmt.Errorf("unknown condition %s", name)
			}
			return holds, nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"fakeslurm": fakeSlurm,
			// exits STATUS COMMAND ARGS...
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				err := ts.Exec(args[1], args[2:]...)
				if exit, ok := errors.AsType[*exec.ExitError](err); !ok || strconv.Itoa(exit.ExitCode()) != args[0] {
					ts.Fatalf("got %v, want exit status %s", err, args[0])
				}
			},
		},
	})
}
