package project

import (
	"os"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/guest/tree"
)

func TestPlaceholdersStayPlainFiles(t *testing.T) {
	x := newTrial(t, "printf old >moved; printf old >gone", "ln -s new moved")
	for i := range x.plan.Steps {
		before := &x.plan.Steps[i].Before
		before.Kind, before.Size, before.Target = tree.Link, 0, "old"
	}
	x.plan.Placeholder = func(string) bool { return true }
	if _, err := x.apply(t.Context(), x.dir, x.plan); err != nil {
		t.Fatal(err)
	}
	if got := x.sh("ls -A; test ! -L moved; cat moved"); got != "moved\nnew" {
		t.Errorf("the project has %q", got)
	}
}

func TestALinkThatWindowsWouldMisreadStopsAllOfAnApply(t *testing.T) {
	for _, target := range []string{"//server/share", `..\..\x`, "C:/x"} {
		x := newTrial(t, "", "echo a >a; ln -s '"+target+"' link")
		x.probe = func(*os.Root) (abilities, error) { return abilities{spelling: loosest}, nil }
		if _, err := x.apply(t.Context(), x.dir, x.plan); err == nil || !strings.Contains(err.Error(), "mean something else") || x.sh("ls -A") != "" {
			t.Errorf("%s: %v", target, err)
		}
	}
}
