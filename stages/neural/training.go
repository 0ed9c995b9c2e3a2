package neural

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/nn"
	"github.com/pollux/pollux/stages/internal/table"
	"github.com/pollux/pollux/workflow"
)

const lossFile = "training.tsv"

// A pass has diverged, though its loss is finite, if it ends at blowUp times the untrained loss.
// So it has if an epoch reached spike times that, and it has not since come down to recovery times.
const blowUp, spike, recovery = 2, 10, 0.8

// A training runs a model's passes, epoch after epoch.
type training struct {
	cpu   *linalg.CPU
	state nn.State
	// names head the passes' columns in the lossFile.
	names  []string
	passes []nn.Pass
	epochs int
	// settled, if set, says from the losses so far whether to stop early.
	settled func(losses []float64) bool
	// review, if set, sees each pass's losses at the end.
	review func(losses [][]float64)
}

// A history has, for each pass, the loss of its first step and the mean of each epoch.
type history struct {
	done      int64
	untrained []float64
	losses    [][]float64
}

func (t training) run(job *workflow.Job) error {
	h := &history{untrained: make([]float64, len(t.passes))}
	state := append(nn.State{&h.done, h.untrained}, t.state...)
	for range t.passes {
		h.losses = append(h.losses, make([]float64, t.epochs))
		state = append(state, h.losses[len(h.losses)-1])
	}
	saved, err := resume(job, state)
	if err != nil {
		return err
	}
	for int(h.done) < t.epochs && (t.settled == nil || !t.settled(h.losses[0][:h.done])) {
		if time.Since(saved.at) >= checkpointInterval {
			if err := saved.renew(); err != nil {
				return err
			}
		}
		if err := t.epoch(job, h); err != nil {
			return err
		}
	}
	for i, losses := range h.losses {
		if note, err := judge(h.untrained[i], losses[:h.done]); err != nil {
			return err
		} else if note != "" {
			job.Note("%s", note)
		}
	}
	if t.review != nil {
		t.review(h.losses)
	}
	return t.write(job, h)
}

func judge(untrained float64, losses []float64) (note string, err error) {
	switch peak, last := slices.Max(losses), losses[len(losses)-1]; {
	case last > blowUp*untrained:
		return "", fmt.Errorf("training diverged: the loss rose from %.3g to %.3g; lower rate", untrained, last)
	case peak > spike*untrained && last > recovery*untrained:
		return "", fmt.Errorf("training diverged: the loss rose from %.3g to %.3g, and came back only to %.3g; lower rate", untrained, peak, last)
	case peak > spike*untrained:
		note = fmt.Sprintf("the loss rose from %.3g to %.3g before it fell to %.3g; a lower rate may do better", untrained, peak, last)
	}
	return note, nil
}

func (t training) epoch(job *workflow.Job, h *history) error {
	epoch, steps, taken := int(h.done), 0, 0
	for _, pass := range t.passes {
		steps += pass.Steps
	}
	for i, pass := range t.passes {
		for loss := range pass.Run(epoch) {
			if err := cmp.Or(t.cpu.Err(), job.Context.Err()); err != nil {
				return err
			}
			if math.IsNaN(loss) || math.IsInf(loss, 0) {
				return fmt.Errorf("training diverged: the loss is %g in epoch %d; lower rate", loss, epoch+1)
			}
			h.untrained[i] = cmp.Or(h.untrained[i], loss)
			h.losses[i][epoch] += loss / float64(pass.Steps)
			taken++
			job.Progress((float64(epoch) + float64(taken)/float64(steps)) / float64(t.epochs))
		}
		job.Log.Debug("trained", "epoch", epoch+1, t.names[i], h.losses[i][epoch])
	}
	h.done++
	return nil
}

type metrics struct {
	Epochs int64   `json:"epochs"`
	Loss   float32 `json:"loss"`
}

func (t training) write(job *workflow.Job, h *history) error {
	var last float64
	for _, losses := range h.losses {
		last += losses[h.done-1]
	}
	return errors.Join(
		workflow.WriteJSON(job, workflow.MetricsFile, metrics{h.done, float32(last)}),
		job.Write(lossFile, func(out io.Writer) error {
			w := table.NewWriter(out, append([]string{"epoch"}, t.names...)...)
			for epoch := range int(h.done) {
				w.Int(epoch + 1)
				for _, losses := range h.losses {
					w.Float32(float32(losses[epoch]))
				}
				w.EndRow()
			}
			return w.Flush()
		}),
	)
}
