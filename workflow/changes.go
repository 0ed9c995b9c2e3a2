package workflow

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Changes lists what differs between two entries of a stage, in all that enters its key.
func Changes(before, now *Entry) (changes []string) {
	if before.Uses != now.Uses {
		return []string{fmt.Sprintf("uses %s -> %s", before.Uses, now.Uses)}
	}
	if before.Version != now.Version {
		changes = append(changes, fmt.Sprintf("version of %s %d -> %d", now.Uses, before.Version, now.Version))
	}
	if before.Device != now.Device {
		changes = append(changes, fmt.Sprintf("device %s -> %s", before.Device, now.Device))
	}
	for _, name := range union(before.With, now.With) {
		changes = append(changes, valueChanges(now.Uses == commandType.Name, name, before.With[name], now.With[name])...)
	}
	for _, name := range union(before.Inputs, now.Inputs) {
		old, had := before.Inputs[name]
		switch files, has := now.Inputs[name]; {
		case !had:
			changes = append(changes, "new input "+name)
		case !has:
			changes = append(changes, "input "+name+" is gone")
		case len(files) > 0: // else it is not known yet
			changes = append(changes, inputChanges(name, old, files, now.Key != [32]byte{})...)
		}
	}
	return changes
}

func union[V any](a, b map[string]V) []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(names)
	return slices.Compact(names)
}

// Show returns a value as a person would write it.
func Show(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) == nil {
		return text
	}
	var compact bytes.Buffer
	if json.Compact(&compact, value) != nil {
		return "(none)"
	}
	return compact.String()
}

func valueChanges(ofCommand bool, name string, before, now json.RawMessage) (changes []string) {
	if Show(before) == Show(now) {
		return nil
	}
	if !ofCommand || name == "secrets" {
		return []string{fmt.Sprintf("%s %s -> %s", name, Show(before), Show(now))}
	}
	if name == "run" {
		return []string{"the command changed"}
	}
	var old, values Values
	_, _ = json.Unmarshal(before, &old), json.Unmarshal(now, &values) // either may be absent
	for _, key := range union(old, values) {
		if name == "with" {
			changes = append(changes, valueChanges(false, key, old[key], values[key])...)
		} else if Show(old[key]) != Show(values[key]) {
			changes = append(changes, fmt.Sprintf("%s %s changed", map[string]string{"tools": "tool", "env": "variable", "files": "file"}[name], key))
		}
	}
	return changes
}

// inputChanges takes files to be gone only if the list is complete.
func inputChanges(input string, before, now []InputFile, complete bool) []string {
	const most = 5
	var changes []string
	old := map[string]InputFile{}
	for _, file := range before {
		old[file.Name] = file
	}
	for _, file := range now {
		was, had := old[file.Name]
		delete(old, file.Name)
		if !had {
			changes = append(changes, file.From+" is new")
		} else if was.Digest != file.Digest && was.From != file.From {
			changes = append(changes, was.From+" -> "+file.From)
		} else if was.Digest != file.Digest {
			changes = append(changes, file.From+" changed")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(old)) {
		if complete {
			changes = append(changes, old[name].From+" is gone")
		}
	}
	if len(changes) == 0 && complete && !slices.EqualFunc(before, now, func(a, b InputFile) bool { return a.Name == b.Name }) {
		changes = []string{"its order changed"}
	}
	if len(changes) > most {
		changes = append(changes[:most], fmt.Sprintf("and %d more", len(changes)-most))
	}
	if len(changes) == 0 {
		return nil
	}
	return []string{"input " + input + ": " + strings.Join(changes, ", ")}
}
