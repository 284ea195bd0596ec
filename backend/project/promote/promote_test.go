package promote

import (
	"context"
	"io"
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// everyFolder is a guest that says the same of every path.
type everyFolder []wire.PathInfo

func (f everyFolder) Stat(context.Context, string) (wire.PathInfo, error) {
	return wire.PathInfo{Kind: wire.PathFolder, Entries: f}, nil
}

func (everyFolder) Open(context.Context, string, wire.PathInfo) (io.ReadCloser, error) {
	return nil, io.ErrUnexpectedEOF
}

func file(name string, size int64) wire.PathInfo {
	return wire.PathInfo{Name: name, Kind: wire.PathFile, Size: size, Mode: 0o7755}
}

func TestAHostileGuestIsRefused(t *testing.T) {
	var wide everyFolder
	for i := range wire.MaxListed {
		wide = append(wide, wire.PathInfo{Name: strconv.Itoa(i), Kind: wire.PathFolder})
	}
	for name, c := range map[string]struct {
		source everyFolder
		want   string
	}{
		"a parent":         {everyFolder{file("..", 0)}, "no usable path"},
		"a slash":          {everyFolder{file("a/b", 0)}, "no usable path"},
		"no name":          {everyFolder{file("", 0)}, "no usable path"},
		"one name twice":   {everyFolder{file("a", 0), file("a", 0)}, "both become"},
		"a negative size":  {everyFolder{file("a", -1)}, "impossible"},
		"an overflow":      {everyFolder{file("a", 1), file("b", math.MaxInt64)}, "16 GiB"},
		"too much in all":  {everyFolder{file("a", maxBytes), file("b", 1)}, "16 GiB"},
		"endless depth":    {wide[:1], "folders deep"},
		"endless width":    {wide, "50000 paths"},
		"a link to no end": {everyFolder{{Name: "a", Kind: wire.PathLink}}, "impossible"},
	} {
		job := Job{Source: c.source, To: Destination{Root: t.TempDir()}, Barred: func(string, bool) bool { return false }}
		if _, _, err := job.Plan(t.Context(), []api.Text{"out"}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestOnlyTheNinePermissionBitsComeOut(t *testing.T) {
	job := Job{Source: everyFolder{file("a", 0)}, To: Destination{Root: t.TempDir()}, Barred: func(string, bool) bool { return false }}
	if plan, _, err := job.Plan(t.Context(), []api.Text{"."}); err != nil || len(plan.Steps) != 1 || plan.Steps[0].After.Perm != 0o755 {
		t.Errorf("got %+v, %v", plan.Steps, err)
	}
}
