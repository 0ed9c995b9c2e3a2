package artifacts_test

import (
	"io"
	"testing"

	"github.com/hashicorp/go-hclog"

	"github.com/pollux/pollux/artifacts"
)

func TestDropSparesBytesThatAnotherTaskWroteToo(t *testing.T) {
	cache, err := artifacts.Open(t.Context(), t.TempDir(), hclog.NewNullLogger())
	must(t, err)
	defer cache.Close(t.Context())
	var records [2]artifacts.Record
	for i := range records {
		blob, err := cache.Write(func(w io.Writer) error { _, err := io.WriteString(w, "the same"); return err })
		must(t, err)
		records[i] = artifacts.Record{Key: artifacts.Key{byte(i + 1)}, Files: []artifacts.File{{Name: "sum", Blob: blob}}}
		must(t, cache.Commit(t.Context(), &records[i], false))
	}
	for i, stays := range []bool{true, false} {
		must(t, cache.Drop(t.Context(), &records[i], &artifacts.Record{}))
		if cache.Has(t.Context(), records[i].Files[0].Blob) != stays {
			t.Errorf("after drop %d, the blob's being there should be %v", i+1, stays)
		}
	}
}
