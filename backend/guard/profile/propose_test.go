package profile

import (
	"regexp"
	"strings"
	"testing"
)

func TestProposals(t *testing.T) {
	const bom = "\xef\xbb\xbf"
	type files map[string]string
	keys := regexp.MustCompile(`(?m)^# (image:.*|setup:|  - ".*)$`)
	for _, c := range []struct {
		files        files
		image, setup string
	}{
		{files{"README": ""}, "", ""},
		{files{".nvmrc": bom + "v20\r\n", "package.json": "", "package-lock.json": ""}, "node:20", "npm ci"},
		{files{".nvmrc": "# ours\nLTS/Iron \n", "yarn.lock": ""}, "node:iron", "yarn install --frozen-lockfile"},
		{files{".nvmrc": "\xff\xfe2\x002\x00.\x00x\x00\r\x00\n\x00", "package.json": ""}, "node:22", "npm install --no-package-lock"},
		{files{".nvmrc": "lts/*", "pnpm-lock.yaml": "", "package.json": bom + `{"packageManager": "pnpm@9.1.0+sha512.ab"}`}, "node:lts", "npm install --global pnpm@9.1.0; pnpm install --frozen-lockfile"},
		{files{".node-version": "22.3.0", "bun.lockb": "", "package.json": `{"packageManager": "bun@1.1.1; id"}`}, "node:22.3.0", "npm install --global bun; bun install --frozen-lockfile"},
		{files{"yarn.lock": "", ".yarnrc.yml": ""}, "", "yarn install --immutable"},
		{files{"mise.toml": bom + "[tools]\r\npython = ['3.12', '3.11']\r\n", "uv.lock": ""}, "python:3.12", "pip install uv; uv sync --frozen"},
		{files{".mise.toml": "[tools]\nnode = {version = '20'}", ".nvmrc": "18"}, "node:20", ""},
		{files{".python-version": "3.11.9\r\n3.10\r\n", "poetry.lock": ""}, "python:3.11.9", "pip install poetry; poetry install --no-interaction"},
		{files{".python-version": "pypy3.10", "requirements.txt": ""}, "", "python3 -m venv .venv; .venv/bin/pip install -r requirements.txt"},
		{files{"rust-toolchain.toml": "[toolchain]\nchannel = \"1.80.1\"", "Cargo.lock": ""}, "rust:1.80.1", "cargo fetch --locked"},
		{files{"rust-toolchain": "stable\r\n", "Cargo.toml": ""}, "rust:latest", "cargo fetch"},
		{files{"go.mod": "module m\r\n\r\ngo 1.22 // least\r\n"}, "golang:1.22", "go mod download"},
		{files{"go.mod": "module m\ngo 1.22\ntoolchain go1.23.4\n"}, "golang:1.23.4", "go mod download"},
		{files{"go.mod": "module m\ngo 1.15\n"}, "golang:latest", "go mod download"},
		{files{"go.mod": "module m\ngo 1.21\ntoolchain default\n"}, "golang:1.21", "go mod download"},
		{files{"go.mod": "module m\ngo 1.15\n", ".go-version": "1.16.2"}, "golang:1.16.2", "go mod download"},
		{files{".tool-versions": "# tools\njava  temurin-21.0.2+13.0.LTS\r\n", "pom.xml": ""}, "maven:3-eclipse-temurin-21", "mvn --batch-mode dependency:go-offline"},
		{files{".ruby-version": "ruby-3.3.0", "Gemfile": ""}, "ruby:3.3.0", "bundle config set --global path ~/.gems; bundle install"},
		{files{".tool-versions": "nodejs 20.1.0", "package-lock.json": "", "go.mod": "go 1.22"}, "", "npm ci; go mod download"},
		{files{".devcontainer/devcontainer.json": bom + "// ours\r\n{/* \"image\": \"no\", */ \"image\": \"r.test/dev:1\",}// end", ".nvmrc": "20", "pnpm-lock.yaml": ""}, "r.test/dev:1", "pnpm install --frozen-lockfile"},
		{files{".devcontainer.json": `{"image": "debian:13"}`}, "debian:13", ""},
		{files{".devcontainer.json": `{"image": "a\nmounts: [/:/host]"}`, ".nvmrc": "20\"$(id)"}, "", ""},
		{files{".devcontainer.json": `{"image": "node:${VERSION}"}`, "mise.toml": "[tools"}, "", ""},
	} {
		dir := t.TempDir()
		for name, content := range c.files {
			write(t, dir, name, content)
		}
		write(t, dir, ProjectFile, string(Starter(dir)))
		_, err := Library{}.ForProject(dir, nil, untrusted)
		check(t, err)
		accepted := keys.ReplaceAllString(string(propose(dir).comments()), "$1")
		if p := mustLoad(t, "name: n\n"+accepted); p.Image != c.image || strings.Join(p.Setup.Commands, "; ") != c.setup {
			t.Errorf("%q gave the image %q and the setup %q", c.files, p.Image, p.Setup.Commands)
		}
	}
}
