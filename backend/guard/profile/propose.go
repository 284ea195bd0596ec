package profile

import (
	"fmt"
	"os"
	"regexp"
	"slices"
)

// proposal is what suits a project, going by its files. Making one runs and fetches nothing.
type proposal struct {
	image string
	setup []string
}

// installer is one way to install what a project needs. The first that a toolchain's files call for counts.
type installer struct {
	tool  string
	files []string
	// get installs the package manager in the toolchain's official image.
	get string
	run []string
}

var installers = []installer{
	{"node", []string{"pnpm-lock.yaml"}, "npm install --global pnpm", []string{"pnpm install --frozen-lockfile"}},
	{"node", []string{"bun.lock", "bun.lockb"}, "npm install --global bun", []string{"bun install --frozen-lockfile"}},
	{"node", []string{".yarnrc.yml"}, "npm install --global --force corepack", []string{"yarn install --immutable"}},
	{"node", []string{"yarn.lock"}, "", []string{"yarn install --frozen-lockfile"}},
	{"node", []string{"package-lock.json", "npm-shrinkwrap.json"}, "", []string{"npm ci"}},
	{"node", []string{"package.json"}, "", []string{"npm install --no-package-lock"}},
	{"python", []string{"uv.lock"}, "pip install uv", []string{"uv sync --frozen"}},
	{"python", []string{"poetry.lock"}, "pip install poetry", []string{"poetry install --no-interaction"}},
	{"python", []string{"requirements.txt"}, "", []string{"python3 -m venv .venv", ".venv/bin/pip install -r requirements.txt"}},
	{"rust", []string{"Cargo.lock"}, "", []string{"cargo fetch --locked"}},
	{"rust", []string{"Cargo.toml"}, "", []string{"cargo fetch"}},
	{"go", []string{"go.mod"}, "", []string{"go mod download"}},
	{"java", []string{"pom.xml"}, "", []string{"mvn --batch-mode dependency:go-offline"}},
	{"ruby", []string{"Gemfile.lock", "Gemfile"}, "", []string{"bundle config set --global path ~/.gems", "bundle install"}},
}

func propose(projectDir string) (p proposal) {
	root, err := os.OpenRoot(projectDir)
	if err != nil {
		return p
	}
	defer root.Close()
	f := projectFiles{root}
	var images []string
	var used []installer
	for _, tool := range []string{"node", "python", "rust", "go", "java", "ruby"} {
		i := slices.IndexFunc(installers, func(in installer) bool { return in.tool == tool && slices.ContainsFunc(in.files, f.has) })
		if i >= 0 {
			used = append(used, installers[i])
		}
		if image := f.image(tool); i >= 0 || image != "" {
			images = append(images, image)
		}
	}
	// An official image has one toolchain, so a project with several stays on the host's.
	p.image = f.devcontainerImage()
	official := p.image == "" && len(images) == 1 && images[0] != ""
	if official {
		p.image = images[0]
	}
	for _, in := range used {
		if official && in.get != "" {
			p.setup = append(p.setup, in.get+f.managerVersion(in))
		}
		p.setup = append(p.setup, in.run...)
	}
	return p
}

// managerVersion is "@" and the version of pnpm or bun that package.json asks for, or "".
func (f projectFiles) managerVersion(in installer) string {
	parts := regexp.MustCompile(`^(pnpm|bun)(@\d+\.\d+\.\d+)(\+|$)`).FindStringSubmatch(f.inJSON("package.json", "packageManager"))
	if parts == nil || in.get != "npm install --global "+parts[1] {
		return ""
	}
	return parts[2]
}

// comments are the proposal as keys that are commented out, since they need trust.
func (p proposal) comments() (text []byte) {
	if p.image != "" || len(p.setup) > 0 {
		text = append(text, "\n# Proposed from this project's files. To use it, uncomment it and run \"draftbox trust\".\n"...)
	}
	if p.image != "" {
		text = fmt.Appendf(text, "# image: %q\n", p.image)
	}
	if len(p.setup) > 0 {
		text = append(text, "# setup:\n"...)
	}
	for _, command := range p.setup {
		text = fmt.Appendf(text, "#   - %q\n", command)
	}
	return text
}
