package profile

import (
	"encoding/json"
	"go/version"
	"os"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"
)

// maxProposing bounds each file that a proposal is made from.
const maxProposing = 1 << 20

// projectFiles reads what a project says of its toolchains. It follows no link out of it.
type projectFiles struct{ root *os.Root }

func (f projectFiles) has(name string) bool {
	_, err := f.root.Stat(name)
	return err == nil
}

// text is "" for what is not a small text file.
func (f projectFiles) text(name string) string {
	if info, err := f.root.Stat(name); err != nil || !info.Mode().IsRegular() || info.Size() > maxProposing {
		return ""
	}
	data, _ := f.root.ReadFile(name)
	text, _ := decodeText(data)
	return text
}

// lines returns the words of each line, less comments and blank lines.
func (f projectFiles) lines(name string) (lines [][]string) {
	for line := range strings.Lines(f.text(name)) {
		line, _, _ = strings.Cut(line, "#")
		if words := strings.Fields(line); len(words) > 0 {
			lines = append(lines, words)
		}
	}
	return lines
}

// after returns the word that follows one of keys at the start of a line.
func (f projectFiles) after(name string, keys ...string) string {
	lines := f.lines(name)
	for _, key := range keys {
		for _, words := range lines {
			if len(words) > 1 && words[0] == key {
				return words[1]
			}
		}
	}
	return ""
}

func (f projectFiles) firstWord(name string) string {
	if lines := f.lines(name); len(lines) > 0 {
		return lines[0][0]
	}
	return ""
}

// inTOML returns a version, which may be the first of a list, or in a table.
func (f projectFiles) inTOML(name, table, key string) string {
	var document map[string]any
	_ = toml.Unmarshal([]byte(f.text(name)), &document)
	section, _ := document[table].(map[string]any)
	value := section[key]
	if list, ok := value.([]any); ok && len(list) > 0 {
		value = list[0]
	}
	if options, ok := value.(map[string]any); ok {
		value = options["version"]
	}
	text, _ := value.(string)
	return text
}

// inJSON takes comments and trailing commas.
func (f projectFiles) inJSON(name, key string) string {
	var document map[string]any
	if data, err := hujson.Standardize([]byte(f.text(name) + "\n")); err == nil {
		_ = json.Unmarshal(data, &document)
	}
	text, _ := document[key].(string)
	return strings.TrimSpace(text)
}

// pinned returns the versions of a tool that the project's files give, the most telling first.
func (f projectFiles) pinned(tool string) (versions []string) {
	names := map[string][]string{"node": {"node", "nodejs"}, "go": {"go", "golang"}}[tool]
	if names == nil {
		names = []string{tool}
	}
	for _, file := range []string{"mise.toml", ".mise.toml", ".config/mise.toml"} {
		for _, name := range names {
			versions = append(versions, f.inTOML(file, "tools", name))
		}
	}
	versions = append(versions, f.after(".tool-versions", names...), f.firstWord("."+tool+"-version"))
	switch tool {
	case "node":
		return append(versions, f.firstWord(".nvmrc"))
	case "go":
		return append(versions, f.after("go.mod", "toolchain"), f.leastGo())
	case "rust":
		return append(versions, f.inTOML("rust-toolchain.toml", "toolchain", "channel"), f.inTOML("rust-toolchain", "toolchain", "channel"), f.firstWord("rust-toolchain"))
	}
	return versions
}

// leastGo returns the go line of go.mod. Before Go 1.21 that only chose the language's
// version, and seldom moved, so it says nothing of the toolchain that builds the project.
func (f projectFiles) leastGo() string {
	least := f.after("go.mod", "go")
	if version.IsValid("go"+least) && version.Compare("go"+least, "go1.21") < 0 {
		return "latest"
	}
	return least
}

// image names the official image for the version that the project pins, or is "".
func (f projectFiles) image(tool string) string {
	number := regexp.MustCompile(`^(?:v|go|ruby-|cpython[-@]|(?:temurin|openjdk|corretto|zulu)-)?(\d{1,3})((?:\.\d{1,3}){0,2})(?:\.[x*]|\+[\w.]*)?$`)
	for _, pinned := range f.pinned(tool) {
		pinned = strings.ToLower(pinned)
		parts := number.FindStringSubmatch(pinned)
		codename, isLTS := strings.CutPrefix(pinned, "lts/")
		switch {
		case parts != nil && tool == "java":
			if parts[1] == "1" {
				parts[1] = "8"
			}
			return "maven:3-eclipse-temurin-" + parts[1]
		case parts != nil && tool == "go":
			return "golang:" + parts[1] + parts[2]
		case parts != nil:
			return tool + ":" + parts[1] + parts[2]
		case tool == "node" && (pinned == "lts" || pinned == "lts/*"):
			return "node:lts"
		case tool == "node" && isLTS && regexp.MustCompile(`^[a-z]{1,20}$`).MatchString(codename):
			return "node:" + codename
		case tool == "go" && pinned == "latest":
			return "golang:latest"
		case (pinned == "latest" || pinned == "stable" || pinned == "node") && (tool == "node" || tool == "rust"):
			return tool + ":latest"
		}
	}
	return ""
}

// devcontainerImage is "" unless it is a plain name, with no variable in it.
func (f projectFiles) devcontainerImage() string {
	for _, file := range []string{".devcontainer/devcontainer.json", ".devcontainer.json"} {
		if name := f.inJSON(file, "image"); regexp.MustCompile(`^\w[\w./:@-]{0,399}$`).MatchString(name) {
			return name
		}
	}
	return ""
}
