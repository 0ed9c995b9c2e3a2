// Package gemini has the stages of Gemini (Woicik et al. 2023), from networks to an embedding.
package gemini

import (
	"errors"

	"github.com/pollux/pollux/stages/networks"
	"github.com/pollux/pollux/workflow"
)

// RWR is the stage type rwr.
var RWR = &workflow.Type{
	Name: "rwr", Version: 1, Makes: "diffusion", Spec: rwr{},
	Help: "Defines a random walk with restart on each network. The stages that read it compute it, a few columns at a time.",
}

type rwr struct {
	Networks workflow.Input `in:"networks" kinds:"networks" help:"the networks"`
	Restart  float64        `with:"restart" default:"0.5" min:"0.01" max:"0.99" help:"the probability of going back to the start at each step"`
}

func (r rwr) Run(job *workflow.Job) error {
	return saveDiffusion(job, r.Networks[0], walks{Restart: r.Restart})
}

const walksFile = "diffusion.json"

// walks are what a diffusion adds to its collection.
type walks struct {
	Restart float64 `json:"restart"`
	// Mixtures are the members after mixup. Before it, the networks themselves are.
	Mixtures []mixture `json:"mixtures,omitempty"`
}

// A mixture is Lambda of one network's walk and the rest of another's.
type mixture struct {
	First  int     `json:"first"`
	Second int     `json:"second"`
	Lambda float64 `json:"lambda"`
}

func saveDiffusion(job *workflow.Job, collection workflow.Member, w walks) error {
	return errors.Join(networks.PassOn(job, collection), workflow.WriteJSON(job, walksFile, w))
}

func openDiffusion(job *workflow.Job, diffusion workflow.Input) (c networks.Collection, w walks, err error) {
	if c, err = networks.Open(job, diffusion[0]); err == nil {
		w, err = workflow.ReadJSON[walks](job, diffusion[0].File(walksFile))
	}
	return c, w, err
}
