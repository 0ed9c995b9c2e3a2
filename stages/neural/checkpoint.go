package neural

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/pollux/pollux/stages/internal/nn"
	"github.com/pollux/pollux/workflow"
)

// checkpointInterval keeps the cost of saving, a few seconds at human scale, to a few percent.
var checkpointInterval = 2 * time.Minute

// A checkpoint is a training's state between two epochs, in the folder that outlives a kill.
// Going on from it gives the same bytes as never having stopped.
type checkpoint struct {
	path  string
	state nn.State
	at    time.Time
}

// resume restores the state that an earlier attempt left, if one did.
func resume(job *workflow.Job, state nn.State) (*checkpoint, error) {
	folder, err := job.Folder()
	if err != nil {
		return nil, err
	}
	c := &checkpoint{filepath.Join(folder, "checkpoint.bin"), state, time.Now()}
	file, err := os.Open(c.path)
	if errors.Is(err, fs.ErrNotExist) {
		return c, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	job.Log.Info("going on from a checkpoint")
	if err := state.Restore(file); err != nil {
		return nil, errors.Join(fmt.Errorf("the checkpoint is damaged (%w); run again to start afresh", err), os.Remove(c.path))
	}
	return c, nil
}

func (c *checkpoint) renew() error {
	file, err := os.Create(c.path + ".new")
	if err != nil {
		return err
	}
	if err := errors.Join(c.state.Save(file), file.Sync(), file.Close()); err != nil {
		return err
	}
	c.at = time.Now()
	return os.Rename(file.Name(), c.path)
}
