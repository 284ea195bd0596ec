package main

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/cli"
)

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestTheCommandsPageIsCurrent(t *testing.T) {
	if read(t, "../../../docs/commands.md") != markdown(pagesOf(cli.Tree())) {
		t.Error("docs/commands.md is stale: run `go generate ./backend/cli/reference`")
	}
}

func writeMan(t *testing.T) map[string]string {
	t.Helper()
	dir, pages := filepath.Join(t.TempDir(), "man1"), map[string]string{}
	if err := run(dir, "1.2.3"); err != nil {
		t.Fatal(err)
	}
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		pages[file.Name()] = read(t, filepath.Join(dir, file.Name()))
	}
	return pages
}

func TestManPages(t *testing.T) {
	t.Setenv("SOURCE_DATE_EPOCH", "86399")
	pages := writeMan(t)
	if !maps.Equal(pages, writeMan(t)) {
		t.Error("two runs wrote different pages")
	}
	for name, wants := range map[string][]string{
		"draftbox.1":              {`"1970-01-01" "Draftbox 1.2.3"`, ".SH EXIT CODES", "\n125\n", "DRAFTBOX_HOME", "manager.log"},
		"draftbox-run.1":          {`\fB\-\-mem\fR \fISIZE\fR`, `draftbox run \-\- npm test`},
		"draftbox-snap-restore.1": {`\fBdraftbox\-snap\fR(1)`},
		"draftbox-app.1":          {"ROUTE", `\-\-tab`},
		"draftboxd.1":             {`\-\-port`},
		"draftbox-guest.1":        {"takeover"},
	} {
		for _, want := range wants {
			if !strings.Contains(pages[name], want) {
				t.Errorf("%s lacks %q", name, want)
			}
		}
	}
	requests, references := regexp.MustCompile(`(?m)^[.'](\S*)`), regexp.MustCompile(`\\fB(draftbox[a-z\\-]*)\\fR\(1\)`)
	for name, text := range pages {
		for _, found := range requests.FindAllStringSubmatch(text, -1) {
			if !slices.Contains(strings.Fields("TH SH SS PP PD TP EX EE br nh ad nr ds"), found[1]) {
				t.Errorf("in %s, the text %q would pass for a request", name, found[0])
			}
		}
		for _, found := range references.FindAllStringSubmatch(text, -1) {
			if other := strings.ReplaceAll(found[1], `\`, "") + ".1"; pages[other] == "" {
				t.Errorf("%s refers to %s, which is not there", name, other)
			}
		}
	}
}

func TestManPagesRefuseBadInput(t *testing.T) {
	if _, err := manPages(pagesOf(cli.Tree()), "# Nothing\n", footer{}); err == nil {
		t.Error("draftbox(1) was made without its sections")
	}
	t.Setenv("SOURCE_DATE_EPOCH", "today")
	if err := run(t.TempDir(), ""); err == nil {
		t.Error("a date was made of nothing")
	}
}

func TestTheManagersPageHasItsFlags(t *testing.T) {
	var defined, listed []string
	for _, found := range regexp.MustCompile(`flag\.\w+\((?:&[\w.]+, )?"([a-z-]+)"`).FindAllStringSubmatch(read(t, "../../cmd/draftboxd/main.go"), -1) {
		defined = append(defined, "--"+found[1])
	}
	for _, item := range managerPage().Flags[0].Items {
		listed = append(listed, strings.Fields(item.Name)[0])
	}
	slices.Sort(defined)
	if slices.Sort(listed); !slices.Equal(defined, listed) {
		t.Errorf("draftboxd has the flags %v, and its page in programs.go lists %v", defined, listed)
	}
}
