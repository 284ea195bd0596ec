// Crossvet type-checks packages and their tests for GOOS and GOARCH, and runs go vet's analysers on them.
//
// For another system go vet first compiles and analyses every dependency, which
// takes minutes. This reads only their declarations.
package main

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/checker"
	"golang.org/x/tools/go/analysis/suite/vet"
	"golang.org/x/tools/go/packages"
)

// analysers are those of Go 1.26's vet, so that every system is held to the same.
var analysers = slices.DeleteFunc(slices.Clone(vet.Suite), func(a *analysis.Analyzer) bool {
	return a.Name == "scannererr" || a.Name == "sqlrowserr"
})

func main() {
	faults, err := check(".", os.Args[1:])
	if err != nil {
		faults = append(faults, "crossvet: "+err.Error())
	}
	if len(faults) > 0 {
		fmt.Fprintln(os.Stderr, strings.Join(faults, "\n"))
		os.Exit(1)
	}
}

// check returns what is wrong with some packages of the module at root.
func check(root string, patterns []string) ([]string, error) {
	roots, err := load(root, patterns)
	if err != nil {
		return nil, err
	}
	// A file is in a package, and again in the package with its tests.
	faults := map[string]bool{}
	for _, pkg := range slices.Collect(packages.Postorder(roots)) {
		for _, fault := range pkg.Errors {
			if fault.Kind != packages.TypeError {
				faults[fault.Error()] = true
			}
		}
		for _, fault := range pkg.TypeErrors {
			// Missing bodies and the imports that they used are soft errors.
			if own(pkg) || !fault.Soft {
				faults[fault.Error()] = true
			}
		}
		pkg.IllTyped = false
		// The analysers would follow these, and learn nothing without bodies.
		maps.DeleteFunc(pkg.Imports, func(_ string, imported *packages.Package) bool { return !own(imported) })
	}
	if len(faults) == 0 {
		graph, err := checker.Analyze(analysers, roots, nil)
		if err != nil {
			return nil, err
		}
		for _, action := range graph.Roots {
			if action.Err != nil {
				return nil, fmt.Errorf("%s: %w", action, action.Err)
			}
			for _, found := range action.Diagnostics {
				faults[fmt.Sprintf("%s: %s", action.Package.Fset.Position(found.Pos), found.Message)] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(faults)), nil
}

func own(pkg *packages.Package) bool { return pkg.Module != nil && pkg.Module.Main }

func load(root string, patterns []string) ([]*packages.Package, error) {
	config := &packages.Config{Dir: root, Tests: true, Mode: packages.NeedName | packages.NeedFiles | packages.NeedImports | packages.NeedDeps | packages.NeedModule}
	listed, err := packages.Load(config, patterns...)
	if err != nil {
		return nil, err
	}
	if len(listed) == 0 {
		return nil, errors.New("no package matches")
	}
	whole := map[string]bool{}
	for pkg := range packages.Postorder(listed) {
		for _, file := range pkg.GoFiles {
			whole[filepath.Clean(file)] = own(pkg)
		}
	}
	config.Mode |= packages.LoadAllSyntax
	config.ParseFile = func(fset *token.FileSet, name string, source []byte) (*ast.File, error) {
		if whole[filepath.Clean(name)] {
			return parser.ParseFile(fset, name, source, parser.ParseComments)
		}
		file, err := parser.ParseFile(fset, name, source, parser.SkipObjectResolution)
		for _, declaration := range file.Decls {
			if function, ok := declaration.(*ast.FuncDecl); ok {
				function.Body = nil
			}
		}
		return file, err
	}
	return packages.Load(config, patterns...)
}
