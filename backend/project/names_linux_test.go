package project

import (
	"testing"

	"github.com/draftbox-dev/draftbox/guest/tree"
)

var (
	likeMacOS   = abilities{spelling{ignoresCase: true, ignoresForm: true}, true}
	likeWindows = abilities{spelling: spelling{ignoresCase: true, windows: true}}
)

const composed, decomposed = "caf\u00e9", "cafe\u0301"

func TestNamesThatAHostConfusesAreRefused(t *testing.T) {
	for name, c := range map[string]struct {
		host      abilities
		has, adds string
		words     []string
	}{
		"two new files":      {likeMacOS, "", "touch Readme README", []string{`"Readme"`, `"README"`}},
		"two new folders":    {likeWindows, "", "mkdir -p n/a n/A", []string{`"n/a"`, `"n/A"`}},
		"two forms":          {likeMacOS, "", "touch " + composed + " " + decomposed, []string{`caf\u00e9`, `cafe\u0301`}},
		"beyond ASCII":       {likeMacOS, "touch straße", "touch STRASSE", []string{"STRASSE", `stra\u00dfe`}},
		"an existing file":   {likeMacOS, "mkdir d; touch d/f", "touch d/F", []string{`"d/f"`, `"d/F"`}},
		"an existing folder": {likeMacOS, "mkdir src", "mkdir SRC; touch SRC/f", []string{`"src"`, `"SRC"`}},
		"a hidden file":      {likeMacOS, "touch .env", "touch .ENV", []string{`".env"`, `".ENV"`}},
		"a hidden name":      {likeWindows, "", "touch .Env", []string{`".env"`, `".Env"`}},
		"a device":           {likeWindows, "", "touch Nul.tar.gz", []string{"Nul.tar.gz", "device"}},
		"a numbered device":  {likeWindows, "", "mkdir 'com¹ .d'", []string{"device"}},
		"a dot":              {likeWindows, "", "touch a.", []string{"a dot"}},
		"a space":            {likeWindows, "", "touch 'a '", []string{"a space"}},
		"a stream":           {likeWindows, "", "touch a:b", []string{`"a:b"`}},
		"a backslash":        {likeWindows, "", `touch '..\x'`, []string{"control character"}},
		"a short alias":      {likeWindows, "", "touch ENV~1.LOC", []string{"alias"}},
	} {
		t.Run(name, func(t *testing.T) {
			x := newTrial(t, c.has, c.has+"\n"+c.adds)
			real := x.probe
			x.pretend(c.host)
			x.refuses(c.words...)
			// This file system takes them all.
			x.probe = real
			x.succeeds()
		})
	}
}

func TestAnotherSpellingCannotReachAnExistingFile(t *testing.T) {
	file := tree.Entry{Kind: tree.File}
	for _, s := range []Step{{"F", file, file}, {Path: ".ENV", Before: file}, {Path: "D/new", After: file}} {
		x := newTrial(t, "mkdir d; touch f .env", "")
		x.pretend(likeMacOS)
		x.plan.Steps = []Step{s}
		x.refuses("one name")
	}
}

func TestGitIsOutOfReachInAnySpelling(t *testing.T) {
	for _, name := range []string{".git", ".GIT", ".git. ", ".g\u200cit", ".STAGING"} {
		newTrial(t, "", "mkdir -p 'd/"+name+"'").refuses("must not be touched")
	}
}

func TestARenameMayChangeOnlyTheSpelling(t *testing.T) {
	for _, host := range []abilities{likeMacOS, likeWindows} {
		x := newTrial(t, "mkdir Src; echo 1 | tee a B Src/f "+composed, "mkdir src; echo 1 | tee A b src/f console "+decomposed)
		x.pretend(host)
		x.on("apply.removed", func() error {
			x.is(x.sh("ls"), "")
			return nil
		})
		x.succeeds()
	}
}
