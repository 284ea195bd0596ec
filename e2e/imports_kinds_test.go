package e2e

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// The rules on imports keep the drivers out. This keeps out the names by which a package could tell them apart.
func TestNoKindOfMachineIsNamedAboveTheFleet(t *testing.T) {
	t.Parallel()
	const free = "backend/api backend/cli backend/cmd backend/machine/"
	names := strings.Fields(`MachineSSH MachineKube SSHAddress KubeAddress SSH Kube "kube" "kubernetes"`)
	files, inAPI := token.NewFileSet(), 0
	err := filepath.WalkDir("../backend", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		pkg := strings.TrimPrefix(filepath.ToSlash(filepath.Dir(path)), "../")
		file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			var word string
			switch node := node.(type) {
			case *ast.Ident:
				word = node.Name
			case *ast.BasicLit:
				word = node.Value
			}
			switch {
			case !slices.Contains(names, word):
			case pkg == "backend/api":
				inAPI++
			case !coveredBy(free, pkg):
				t.Errorf("%s names %s: what a kind of machine needs belongs in the interfaces of backend/machine", files.Position(node.Pos()), word)
			}
		}
		return nil
	})
	if err != nil || inAPI == 0 {
		t.Fatalf("the names were found %d times where they are declared: %v", inAPI, err)
	}
}
