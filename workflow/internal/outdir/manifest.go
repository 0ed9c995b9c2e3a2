package outdir

import (
	"context"
	"encoding/json"
	"io"
	"maps"
	"os"
	"path/filepath"

	"github.com/pollux/pollux/artifacts"
)

// An entry is what is known of a file in the folder.
type entry struct {
	// Ours are the contents that Pollux has put there, or is about to.
	Ours []artifacts.Blob `json:"ours,omitempty"`
	// Stamp, if not zero, is the file's while it holds the last of them.
	Stamp artifacts.Stamp `json:"stamp,omitzero"`
	// Folder is set for an empty one that is a result itself.
	Folder bool `json:"folder,omitempty"`
	// Executable is set if Pollux made it so.
	Executable bool `json:"executable,omitempty"`
}

// readManifest returns nothing if there is no sound one. Then nothing counts as ours, which is safe.
func readManifest(root string) (manifest map[string]entry) {
	if data, err := os.ReadFile(filepath.Join(root, Private, "manifest.json")); err != nil || json.Unmarshal(data, &manifest) != nil || manifest == nil {
		return map[string]entry{}
	}
	maps.DeleteFunc(manifest, func(name string, _ entry) bool { return artifacts.CheckName(name) != nil })
	return manifest
}

// Written returns the names of the results in a folder.
func Written(root string) map[string]bool {
	names := map[string]bool{}
	for name := range readManifest(root) {
		names[name] = true
	}
	return names
}

func (f *Folder) save() error {
	draft, err := f.draft("", func(w io.Writer) error { return json.NewEncoder(w).Encode(f.manifest) })
	if err != nil {
		return err
	}
	return os.Rename(draft, f.path(Private+"/manifest.json"))
}

func (f *Folder) remember(item Item) {
	if item.Mode == artifacts.EmptyFolder {
		f.manifest[item.Name] = entry{Folder: true}
		return
	}
	stamp, _ := artifacts.StampOf(f.path(item.Name))
	f.manifest[item.Name] = entry{Ours: []artifacts.Blob{item.Blob}, Stamp: stamp, Executable: item.Mode == artifacts.Executable}
}

// content returns what the named file holds. Anything but a plain file gives the zero Blob.
func (f *Folder) content(name string) (blob artifacts.Blob, exists bool) {
	info, err := os.Lstat(f.path(name))
	if err != nil || !info.Mode().IsRegular() {
		return blob, err == nil
	}
	if stamp, err := artifacts.StampOf(f.path(name)); err == nil && stamp == f.manifest[name].Stamp && len(f.manifest[name].Ours) > 0 {
		return f.manifest[name].Ours[len(f.manifest[name].Ours)-1], true
	}
	blob, _ = artifacts.Identify(context.Background(), f.path(name))
	return blob, true
}
