package artifacts

import (
	"context"
	"path"
	"slices"
)

// SaveRun keeps a document that describes a run. Only a Policy with RunAge deletes it.
func (c *Cache) SaveRun(ctx context.Context, name string, document []byte) error {
	return c.putBytes(context.WithoutCancel(ctx), runFolder+"/"+name, document)
}

// Runs returns the names of the saved runs, sorted.
func (c *Cache) Runs(ctx context.Context) (names []string, err error) {
	objects, err := c.List(ctx, runFolder)
	for _, object := range objects {
		names = append(names, path.Base(object.Name))
	}
	slices.Sort(names)
	return names, err
}

// Run returns a saved document.
func (c *Cache) Run(ctx context.Context, name string) ([]byte, error) {
	return c.getBytes(ctx, runFolder+"/"+name)
}
