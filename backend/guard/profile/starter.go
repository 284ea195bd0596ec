package profile

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
)

const starter = `# This project's Draftbox profile. Check it with "draftbox profile check".

# Files to keep out of the sandbox, besides .env*. Patterns are as in .gitignore.
hide:
#  - "secrets/**"
#  - "*.pem"

# Lower limits and "net: none" apply at once.
# cpu: 2
# mem: 2g
# timeout: 30m
# net: none

# The keys below apply only after "draftbox trust", which each edit needs again.
# extends: %s
# env: [CI=1]
# mounts:
#   - {host: ../data, guest: /data, mode: ro}
`

// markers are the files that give a toolchain away. Node's comes last, since
// projects in every language keep one for their web pages.
var markers = []struct{ file, profile string }{
	{"go.mod", "go-dev"},
	{"Cargo.toml", "rust-dev"},
	{"pyproject.toml", "python-dev"},
	{"requirements.txt", "python-dev"},
	{"pom.xml", "java-dev"},
	{"build.gradle", "java-dev"},
	{"build.gradle.kts", "java-dev"},
	{"package.json", "node-dev"},
}

// Starter returns a commented draftbox.yaml that suits the project, and that
// loads without being trusted.
func Starter(projectDir string) []byte {
	return append(fmt.Appendf(nil, starter, suitedProfile(projectDir)), propose(projectDir).comments()...)
}

// WithImage sets the image in a starter, in place of any that it proposes.
func WithImage(starter []byte, image string) []byte {
	var kept []byte
	for line := range bytes.Lines(starter) {
		if !bytes.HasPrefix(bytes.TrimPrefix(line, []byte("# ")), []byte("image:")) {
			kept = append(kept, line...)
		}
	}
	return fmt.Appendf(kept, "\n# The root file system that its sandboxes run on.\nimage: %q\n", image)
}

func suitedProfile(projectDir string) string {
	for _, m := range markers {
		if _, err := os.Lstat(filepath.Join(projectDir, m.file)); err == nil {
			return m.profile
		}
	}
	return Default
}
