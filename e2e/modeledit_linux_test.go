package e2e

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"pgregory.net/rapid"
)

// modelLines starts each file. Only the lines with an x are edited.
const modelLines = "x0\n1\nx2\n3\nx4\n"

// modelDraw scatters rapid's numbers, which favour the first choices.
func modelDraw[T any](t *rapid.T, label string, from ...T) T {
	return from[rapid.Uint64().Draw(t, label)*0x9e3779b97f4a7c15>>33%uint64(len(from))]
}

// modelPlace draws a path in a folder of tree. Names are few, so that the sides meet often.
func modelPlace(t *rapid.T, tree modelTree, fits func(dir string) bool) string {
	dirs := slices.DeleteFunc(modelPaths(tree), func(p string) bool { return !tree[p].folder() || strings.Count(p, "/") > 1 || !fits(p) })
	return path.Join(modelDraw(t, "folder", append([]string{"."}, dirs...)...), modelDraw(t, "name", "a", "b", "c"))
}

func modelWrite(tree modelTree, p string, n modelNode) string {
	tree[p] = n
	return fmt.Sprintf("printf '%s' >%s", strings.NewReplacer("\n", `\n`, "\x00", `\000`).Replace(n.text), p)
}

func modelEditLine(t *rapid.T, tree modelTree, p string) string {
	n, i := tree[p], modelDraw(t, "line", 0, 2, 4)
	lines := strings.Split(n.text, "\n")
	lines[i] = fmt.Sprint(modelDraw(t, "word", "x", "y", "long"), i)
	n.text = strings.Join(lines, "\n")
	return modelWrite(tree, p, n)
}

// modelEdit makes a random edit to tree, and returns the commands that do the same.
func modelEdit(t *rapid.T, tree modelTree) string {
	edit := modelDraw(t, "edit", "line", "line", "file", "file", "file", "folder", "folder", "link", "chmod", "delete", "rename", "touch")
	existing := slices.DeleteFunc(modelPaths(tree), func(p string) bool {
		return edit == "line" && tree[p].kind != 'f' || edit == "chmod" && tree[p].kind == 'l'
	})
	if edit == "file" || edit == "folder" || edit == "link" || len(existing) == 0 {
		p := modelPlace(t, tree, func(string) bool { return true })
		tree.remove(p)
		switch edit {
		case "folder":
			tree[p] = modelNode{kind: 'd', mode: 0o755}
			return "rm -rf " + p + "; mkdir " + p
		case "link":
			tree[p] = modelNode{kind: 'l', text: modelDraw(t, "target", "a", "b/c", ".")}
			return "rm -rf " + p + "; ln -s " + tree[p].text + " " + p
		}
		return "rm -rf " + p + "; " + modelWrite(tree, p, modelNode{'f', 0o644, modelLines + modelDraw(t, "end", "5\n", "5\n", "5\n", "\x00\n")})
	}
	p := modelDraw(t, "path", existing...)
	n := tree[p]
	switch edit {
	case "line":
		return modelEditLine(t, tree, p)
	case "chmod":
		if n.mode = modelDraw[int64](t, "mode", 0o755, 0o750, 0o700); !n.folder() {
			n.mode &= modelDraw[int64](t, "mask", 0o777, 0o666)
		}
		tree[p] = n
		return fmt.Sprintf("chmod %o %s", n.mode, p)
	case "delete":
		tree.remove(p)
		return "rm -r " + p
	case "rename":
		if to := modelPlace(t, tree, func(dir string) bool { return !modelWithin(dir, p) }); !modelWithin(p, to) {
			old := maps.Clone(tree)
			tree.remove(p)
			tree.remove(to)
			for from, n := range old {
				if modelWithin(from, p) {
					tree[to+from[len(p):]] = n
				}
			}
			return "rm -rf " + to + "; mv " + p + " " + to
		}
	}
	return "touch -h " + p
}

func modelScript(t *rapid.T, tree modelTree, edits int) string {
	script := "umask 022"
	for range edits {
		script += "; " + modelEdit(t, tree)
	}
	return script
}

func modelUntar(archive io.Reader) (modelTree, error) {
	tree, reader := modelTree{}, tar.NewReader(archive)
	for {
		h, err := reader.Next()
		if errors.Is(err, io.EOF) {
			delete(tree, ".")
			return tree, nil
		} else if err != nil {
			return nil, err
		}
		content, err := io.ReadAll(reader)
		if err != nil {
			return nil, err
		}
		switch p := path.Clean(h.Name); h.Typeflag {
		case tar.TypeDir:
			tree[p] = modelNode{kind: 'd', mode: h.Mode}
		case tar.TypeSymlink:
			tree[p] = modelNode{kind: 'l', text: h.Linkname}
		case tar.TypeReg:
			tree[p] = modelNode{'f', h.Mode, string(content)}
		default:
			return nil, fmt.Errorf("%s is of type %c", p, h.Typeflag)
		}
	}
}
