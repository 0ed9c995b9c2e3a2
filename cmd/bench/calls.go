package main

import (
	"cmp"
	"fmt"
	"strings"
)

// A call is a stage, which can be written into a workflow or as flags.
type call struct {
	id, uses string
	in, with fields
}

// fields are inputs or parameters. A value is a list of words, of which $name is a shape's parameter.
type fields map[string]string

// everyStage uses each type that computes. Training is cut short, as its time is in proportion to the epochs.
var everyStage = []call{
	{"simulate", "simulate", nil, fields{"genes": "$genes", "edge_lists": "true"}},
	{"networks", "networks", fields{"files": "$networks"}, nil},
	{"annotations", "annotations", fields{"associations": "$sets"}, nil},
	{"rwr", "rwr", fields{"networks": "networks"}, nil},
	{"pooling", "pooling", fields{"diffusion": "rwr"}, nil},
	{"clustering", "clustering", fields{"features": "pooling"}, nil},
	{"mixup", "mixup", fields{"diffusion": "rwr", "weights": "clustering"}, nil},
	{"embedding", "embedding", fields{"diffusion": "mixup"}, fields{"dim": "$dim"}},
	{"average", "embedding.average", fields{"networks": "networks"}, fields{"dim": "$dim"}},
	{"netmf", "embedding.netmf", fields{"networks": "networks"}, fields{"dim": "$dim", "negatives": "0.5"}},
	{"node2vec", "embedding.node2vec", fields{"networks": "networks"}, fields{"dim": "$dim", "q": "2", "walks": "2"}},
	{"autoencoder", "embedding.autoencoder", fields{"networks": "networks"}, fields{"dim": "$dim", "epochs": "1"}},
	{"etna", "embedding.etna", fields{"networks": "networks", "other": "networks", "orthologs": "$orthologs"}, fields{"dim": "$dim", "rounds": "1", "prefix": "m"}},
	{"bionic", "embedding.bionic", fields{"networks": "networks"}, fields{"dim": "$dim", "epochs": "2", "heads": "1"}},
	{"mlp", "predict", fields{"embedding": "embedding", "labels": "$sets"}, fields{"epochs": "5"}},
	{"kernel", "predict", fields{"networks": "networks", "labels": "$sets"}, fields{"model": "kernel", "folds": "2"}},
	{"annotate", "annotate", fields{"networks": "networks", "labels": "$sets"}, nil},
	{"compare", "andes.compare", fields{"embedding": "embedding", "sets": "$sets", "against": "$sets"}, fields{"max_size": "2000"}},
	{"ranked", "andes.ranked", fields{"embedding": "embedding", "sets": "$sets", "ranking": "$ranking"}, fields{"max_size": "2000"}},
	{"matching", "benchmark.matching", fields{"scores": "compare", "truth": "$truth"}, nil},
	{"enrichment", "benchmark.enrichment", fields{"scores": "compare", "truth": "$truth"}, nil},
	{"terms", "benchmark.terms", fields{"scores": "compare"}, nil},
	{"resnik", "benchmark.resnik", fields{"scores": "compare", "ontology": "$parents", "sets": "$sets"}, nil},
	{"summary", "summary", fields{"results": "mlp kernel"}, nil},
	{"report", "report", fields{"results": "rwr pooling clustering embedding mlp compare"}, nil},
}

// everyWorkflow is everyStage in YAML.
func everyWorkflow() string {
	var text strings.Builder
	text.WriteString("params: {networks: {type: path}, sets: {type: path}, ranking: {type: path}, truth: {type: path}, orthologs: {type: path}, parents: {type: path}, dim: 64, genes: 200}\nstages:\n")
	for _, c := range everyStage {
		fmt.Fprintf(&text, "  %s: {uses: %s, in: %s, with: %s}\n", c.id, c.uses, c.in, c.with)
	}
	return text.String()
}

// String returns a YAML mapping.
func (f fields) String() string {
	var pairs []string
	for name, value := range f {
		if strings.Contains(value, " ") {
			value = "[" + strings.ReplaceAll(value, " ", ", ") + "]"
		}
		pairs = append(pairs, name+": "+value)
	}
	return "{" + strings.Join(pairs, ", ") + "}"
}

// flags spells the fields for `pollux stage`, with any word that has a meaning replaced by it.
func (f fields) flags(meanings map[string]string) (flags []string) {
	for name, value := range f {
		for word := range strings.FieldsSeq(value) {
			flags = append(flags, "--"+strings.ReplaceAll(name, "_", "-")+"="+cmp.Or(meanings[word], word))
		}
	}
	return flags
}
