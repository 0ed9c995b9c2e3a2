package workflow

import (
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/pollux/pollux/artifacts"
)

// Options say how to run. None of them but the Device changes a result.
type Options struct {
	Cache *artifacts.Cache
	// Out is the folder for results.
	Out string
	// Jobs is the number of cores to use, and Memory the bytes that running tasks may need in all.
	Jobs   int
	Memory int64
	// Device is for the stages whose type can use a GPU. It enters their keys.
	Device Device
	// OpenGPU is called once, if a task is to run on this machine's GPU. Its error is for the user.
	OpenGPU func() (GPU, error)
	// GPUName, if set, is asked at most once whether a GPU stands idle beside a long stage. It returns "" for none.
	GPUName func() string
	// Pace is how many times longer than Needs.Seconds this machine takes, for Plan.
	Pace float64
	// Force names stages to run even if they are cached.
	Force []string
	// KeepGoing runs all that does not depend on a failed stage.
	KeepGoing bool
	// Baseline is the run that max_drop and max_rise compare with.
	Baseline *RunRecord
	// Documents, if set, makes files about the finished run for the folder of results, by name.
	Documents func(*RunRecord) map[string][]byte
	// Release is the program's version, and Kernels its vector instructions, for the record.
	Release, Kernels string
	Log              hclog.Logger
	Observer         Observer
	// Executor, if set, runs all but the tiny tasks elsewhere, and Jobs and Memory bound only those. A task is tiny if its estimate is under Tiny.
	Executor Executor
	Tiny     time.Duration
}

// An Observer follows a run. It is called from many goroutines.
type Observer interface {
	// Progress is first called, with 0, when the stage starts to compute.
	Progress(id string, fraction float64)
	Finished(entry *Entry)
}

type unobserved struct{}

func (unobserved) Progress(string, float64) {}

func (unobserved) Finished(*Entry) {}
