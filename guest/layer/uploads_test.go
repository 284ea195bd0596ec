//go:build linux

package layer

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

func TestAnUploadThatIsCutShortIsUnlistedAndCleared(t *testing.T) {
	d, staged := Dir(t.TempDir()), wire.StagingName()
	folder := d.Upper(Draft) + "/d/"
	_, err := d.BeginUpload(staged)
	err = errors.Join(err, os.MkdirAll(folder, 0o700), os.WriteFile(folder+staged, []byte("half"), 0o600), os.WriteFile(folder+".draftbox-copy-mine", nil, 0o600))
	var listed []string
	err = errors.Join(err, d.Scan(func(e tree.Entry) error {
		listed = append(listed, e.Path)
		return nil
	}))
	if err != nil || !slices.Equal(listed, []string{"d", "d/.draftbox-copy-mine"}) {
		t.Fatalf("listed %q, %v", listed, err)
	}
	err = d.ClearUploads()
	inDraft, _ := filepath.Glob(folder + "*")
	beside, _ := filepath.Glob(d.Path("*"))
	if err != nil || !slices.Equal(inDraft, []string{folder + ".draftbox-copy-mine"}) || !slices.Equal(beside, []string{d.Upper(Draft)}) {
		t.Errorf("left %q and %q, %v", inDraft, beside, err)
	}
}
