package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	table "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/text"
)

// A docsPage is what the tests need of one page of the manual.
type docsPage struct {
	// path starts at the checkout's root.
	path    string
	anchors map[string]bool
	links   []string
	// spans are its inline code, and messages those in a first column that is headed so.
	spans, messages []string
	blocks          []docsBlock
}

// A docsBlock is a block of code. Its kind is the words after the fence, or "given" for a hidden script.
type docsBlock struct{ kind, text string }

func (b docsBlock) language() string { return strings.Split(b.kind, " ")[0] }

func (b docsBlock) runs() bool { return strings.HasPrefix(b.kind, b.language()+" run") }

func docsRead(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("..", path))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func docsPages(t *testing.T) (pages []docsPage) {
	t.Helper()
	for _, pattern := range []string{"../*.md", "../docs/*.md"} {
		paths, _ := filepath.Glob(pattern)
		if len(paths) == 0 {
			t.Fatalf("no page matches %s", pattern)
		}
		for _, path := range paths {
			path = filepath.ToSlash(path)[len("../"):]
			pages = append(pages, docsParse(path, []byte(docsRead(t, path))))
		}
	}
	return pages
}

var docsNotInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)

func docsParse(path string, source []byte) docsPage {
	page := docsPage{path: path, anchors: map[string]bool{}}
	root := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(root, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Heading:
			// As GitHub makes them.
			base := strings.ReplaceAll(docsNotInAnchor.ReplaceAllString(strings.ToLower(docsText(node, source)), ""), " ", "-")
			anchor := base
			for n := 1; page.anchors[anchor]; n++ {
				anchor = base + "-" + strconv.Itoa(n)
			}
			page.anchors[anchor] = true
		case *ast.Link:
			page.links = append(page.links, string(node.Destination))
		case *ast.Image:
			page.links = append(page.links, string(node.Destination))
		case *ast.CodeSpan:
			page.spans = append(page.spans, docsText(node, source))
			if cell, ok := node.Parent().(*table.TableCell); ok && cell.PreviousSibling() == nil {
				if header := cell.Parent().Parent().FirstChild(); strings.HasPrefix(docsText(header, source), "Message") {
					page.messages = append(page.messages, docsText(node, source))
				}
			}
		case *ast.CodeBlock, *ast.FencedCodeBlock:
			block := docsBlock{text: string(node.Lines().Value(source))}
			if fenced, ok := node.(*ast.FencedCodeBlock); ok && fenced.Info != nil {
				block.kind = string(fenced.Info.Value(source))
			}
			page.blocks = append(page.blocks, block)
		case *ast.HTMLBlock:
			if script, ok := strings.CutPrefix(string(node.Lines().Value(source)), "<!-- given\n"); ok {
				page.blocks = append(page.blocks, docsBlock{"given", script})
			}
		}
		return ast.WalkContinue, nil
	})
	return page
}

func docsText(node ast.Node, source []byte) (all string) {
	if leaf, ok := node.(*ast.Text); ok {
		return strings.ReplaceAll(string(leaf.Value(source)), "\n", " ")
	}
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		all += docsText(child, source)
	}
	return all
}

// A docsStep is one command of a console block, with the output that is shown for it.
type docsStep struct{ command, shown string }

func (b docsBlock) steps() (steps []docsStep) {
	for line := range strings.Lines(b.text) {
		if command, ok := strings.CutPrefix(line, "$ "); ok {
			steps = append(steps, docsStep{command: command})
		} else if len(steps) > 0 {
			steps[len(steps)-1].shown += line
		}
	}
	return steps
}
