package listing

import (
	"maps"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/draft/gitrepo"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

// FuzzWrites holds that any list of writes is refused, or shows what an overlay would, less .git.
func FuzzWrites(f *testing.F) {
	for _, seed := range []string{"a/ a/f=2 -a/g", "a! a/b/ -f", "a>x f/ f/g=1", ".GIT/ .GIT/x=1 l=1", "../a=1", "n/f=1", "n=1 n=1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, specs string) {
		base, writes := newLayer("a/", "a/b/", "a/b/f=1", "a/f=1", "a/g=1", "f=1", "l>a"), newLayer(strings.Fields(specs)...)
		shown, err := Of(t.Context(), base, writes)
		if err != nil {
			if !api.IsCode(err, "invalid_draft") {
				t.Errorf("a refusal without its code: %v", err)
			}
			return
		}
		want := overlay(base, writes)
		maps.DeleteFunc(want, func(path, _ string) bool { return gitrepo.IsGitPath(path) })
		if got := walk(t.Context(), t, shown, "", map[string]string{}); !maps.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
		untouched, _ := Of(t.Context(), base, newLayer())
		for _, change := range Compare(untouched, shown) {
			if !tree.ValidPath(change.Path) || gitrepo.IsGitPath(change.Path) {
				t.Errorf("%q is listed as changed", change.Path)
			}
		}
	})
}
