package ids

import (
	"cmp"

	"github.com/pollux/pollux/stages/internal/species"
	"github.com/pollux/pollux/workflow"
)

// SpeciesFile says which species a download that holds many is for.
const SpeciesFile = "species.json"

type wanted struct {
	Species string `json:"species"`
}

// WriteSpecies writes the SpeciesFile.
func WriteSpecies(job *workflow.Job, s species.Species) error {
	return workflow.WriteJSON(job, SpeciesFile, wanted{s.Name})
}

// CheckSpecies checks an optional parameter.
func CheckSpecies(given *string) error {
	_, err := species.Find(*cmp.Or(given, new("human")))
	return err
}

// Species returns the given species, or else the one that some files were downloaded for, or else the zero one.
func Species(job *workflow.Job, given *string, member workflow.Member) (species.Species, error) {
	if file := member.File(SpeciesFile); given == nil && workflow.Given(file) {
		w, err := workflow.ReadJSON[wanted](job, file)
		if err != nil {
			return species.Species{}, err
		}
		given = &w.Species
	}
	if given == nil {
		return species.Species{}, nil
	}
	return species.Find(*given)
}
