package e2e

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestDocsLinksResolve(t *testing.T) {
	t.Parallel()
	pages := docsPages(t)
	anchors, indexed := map[string]map[string]bool{}, map[string]bool{}
	for _, page := range pages {
		anchors[page.path] = page.anchors
	}
	const index = "docs/README.md"
	for _, page := range pages {
		for _, link := range page.links {
			if strings.HasPrefix(link, "https://") {
				continue
			}
			file, anchor, _ := strings.Cut(link, "#")
			target := page.path
			if file != "" {
				target = path.Join(path.Dir(page.path), file)
			}
			if _, err := os.Stat(filepath.Join("..", target)); err != nil || anchor != "" && !anchors[target][anchor] {
				t.Errorf("%s links to %s, which is not there", page.path, link)
			}
			indexed[target] = indexed[target] || page.path == index
		}
	}
	for _, page := range pages {
		if path.Dir(page.path) == "docs" && page.path != index && !indexed[page.path] {
			t.Errorf("%s does not list %s", index, page.path)
		}
	}
}

// docsSource returns all of the Go code, apart from the tests, and the tests.
func docsSource(t *testing.T) (product, tests string) {
	t.Helper()
	code := map[bool]*strings.Builder{false: {}, true: {}}
	for _, dir := range []string{"app", "backend", "guest", "e2e"} {
		err := fs.WalkDir(os.DirFS(".."), dir, func(file string, _ fs.DirEntry, err error) error {
			if err == nil && strings.HasSuffix(file, ".go") {
				code[dir == "e2e" || strings.HasSuffix(file, "_test.go")].WriteString(docsRead(t, file))
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return code[false].String(), code[true].String()
}

func TestDocsNameWhatTheSourceHas(t *testing.T) {
	t.Parallel()
	product, tests := docsSource(t)
	// Capitals stand for what varies. guest/ also names a part of the state folder, which has guest/log.
	sourcePath := regexp.MustCompile(`^((backend|e2e|frontend/(src|e2e))/[a-z0-9_./-]+|guest/[a-z0-9]+)$`)
	testName, code := regexp.MustCompile(`^Test[A-Z]\w+$`), regexp.MustCompile(`^[a-z_]+$`)
	messages := 0
	for _, page := range docsPages(t) {
		for _, span := range page.spans {
			if _, err := os.Stat(filepath.Join("..", span)); err != nil && sourcePath.MatchString(span) && span != "guest/log" {
				t.Errorf("%s names %s, which is not there", page.path, span)
			}
			if testName.MatchString(span) && !strings.Contains(tests, "\nfunc "+span+"(") {
				t.Errorf("%s names %s, which is no test", page.path, span)
			}
		}
		for _, message := range page.messages {
			pattern := strings.ReplaceAll(regexp.QuoteMeta(message), `\.\.\.`, `%[a-z]`)
			if messages++; code.MatchString(message) {
				pattern = `"` + pattern + `"`
			}
			if !regexp.MustCompile(pattern).MatchString(product) {
				t.Errorf("%s quotes %q, which no program says", page.path, message)
			}
		}
	}
	if messages == 0 {
		t.Error("no message was found to check")
	}
}

func TestDocsFirstPagesAreRun(t *testing.T) {
	t.Parallel()
	for _, file := range []string{"README.md", "docs/getting-started.md"} {
		blocks := docsParse(file, []byte(docsRead(t, file))).blocks
		if !slices.ContainsFunc(blocks, docsBlock.runs) {
			t.Errorf("%s has no example that is run", file)
		}
		for _, block := range blocks {
			if block.language() == "console" && !block.runs() {
				t.Errorf("%s shows output that no test has seen:\n%s", file, block.text)
			}
		}
	}
}
