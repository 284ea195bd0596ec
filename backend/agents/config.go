package agents

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/paths"
)

const (
	maxSize  = 64 << 20
	maxDepth = 5000
	bom      = "\ufeff"
)

// A syntax edits a text in place. Set and unset are given only what parse took.
type syntax interface {
	parse(text string) (object, error)
	set(text string, path []string, value any) string
	unset(text string, path []string) string
}

// document is a config as it was read.
type document struct {
	// raw is text with its byte-order mark.
	raw, text string
	root      object
	// servers and entry are nil where they are absent.
	servers, entry object
}

// Describe says what an install of s would find.
func (c Config) Describe(s Server) api.MCPClient {
	client := api.MCPClient{Name: c.name, Title: c.title, File: api.Text(c.file), NeedsProject: c.needsProject, State: "absent"}
	doc, err := c.read()
	if c.Check(s) == nil {
		// What the user added to the entry may be a key, so only the ceiling is shown.
		client.Config = c.syntax.set("", []string{c.table, entryName}, c.entry(s, object{"args": doc.entry["args"]}))
	}
	if project := flagOf(doc.entry, "--project"); project != "" {
		client.Project = api.Text(project)
	}
	if s.Project == "" {
		s.Project = string(client.Project)
	}
	switch {
	case err != nil:
		client.State = "unreadable"
		client.Problem, _ = errors.AsType[*api.Error](err)
	case reflect.DeepEqual(doc.entry, c.entry(s, doc.entry)):
		client.State = "installed"
	case doc.entry != nil:
		client.State = "different"
	}
	return client
}

// Install adds the entry or brings it up to date, and reports whether that changed the file.
func (c Config) Install(s Server) (bool, error) {
	doc, err := c.read()
	if err != nil {
		return false, err
	}
	if doc.entry["url"] != nil {
		return false, api.Errorf(api.CodeConflict, "%s reaches Draftbox over HTTP already", c.file).
			Hintf("To replace that entry, first run `draftbox mcp uninstall %s`.", c.name)
	}
	text, entry := doc.text, c.entry(s, doc.entry)
	if doc.entry == nil {
		text = c.syntax.set(text, []string{c.table, entryName}, entry)
	} else {
		for _, field := range fieldsOf(entry) {
			if !reflect.DeepEqual(entry[field], doc.entry[field]) {
				text = c.syntax.set(text, []string{c.table, entryName, field}, entry[field])
			}
		}
	}
	return c.write(doc, text, entry)
}

// Uninstall removes the entry, and reports whether there was one.
func (c Config) Uninstall() (bool, error) {
	doc, err := c.read()
	if err != nil || doc.entry == nil {
		return false, err
	}
	return c.write(doc, c.syntax.unset(doc.text, []string{c.table, entryName}), nil)
}

func (c Config) read() (doc document, err error) {
	raw, err := readFile(c.file)
	if err == nil {
		doc, err = c.parse(raw)
	}
	if err != nil {
		return document{}, api.Errorf(api.CodeConflict, "%s cannot be read: %.300s", c.file, err).Hintf("Put that right, and try again. The file was left as it is.")
	}
	return doc, nil
}

func readFile(path string) (string, error) {
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return "", nil
	case err != nil:
		return "", err
	case !info.Mode().IsRegular() || info.Size() > maxSize:
		return "", fmt.Errorf("it is not a file of at most %d MiB", maxSize>>20)
	}
	content, err := os.ReadFile(path)
	return string(content), err
}

func (c Config) parse(raw string) (doc document, err error) {
	doc = document{raw: raw, text: strings.TrimPrefix(raw, bom)}
	if doc.root, err = c.syntax.parse(doc.text); err != nil {
		return doc, err
	}
	if doc.servers, err = objectAt(doc.root, c.table); err == nil {
		doc.entry, err = objectAt(doc.servers, entryName)
	}
	return doc, err
}

func objectAt(parent object, key string) (object, error) {
	value, present := parent[key]
	child, ok := value.(object)
	if present && !ok {
		return nil, fmt.Errorf("%s does not hold names and values", key)
	}
	return child, nil
}

// write stores text, once parsing has shown that it has entry and differs from old in nothing else.
func (c Config) write(old document, text string, entry object) (bool, error) {
	if reflect.DeepEqual(old.entry, entry) {
		return false, nil
	}
	edited, err := c.parse(strings.TrimSuffix(old.raw, old.text) + text)
	if err != nil || !reflect.DeepEqual(edited.entry, entry) || !reflect.DeepEqual(c.rest(edited), c.rest(old)) {
		return false, api.Errorf(api.CodeConflict, "%s is laid out in a way that Draftbox cannot edit safely", c.file).
			Hintf("Edit it by hand. `draftbox mcp install %s --print` shows the entry.", c.name)
	}
	err = paths.Replace(c.file, []byte(edited.raw), func() error {
		// A client that is running writes to its config too.
		if now, err := readFile(c.file); err != nil || now != old.raw {
			return errors.New("another program changed it meanwhile")
		}
		return nil
	})
	if err != nil {
		return false, api.Errorf(api.CodeConflict, "%s cannot be written: %v", c.file, err).
			Hintf("Try again, or edit it by hand. `draftbox mcp install %s --print` shows the entry.", c.name)
	}
	return true, nil
}

// rest takes Draftbox's entry out of doc, and returns what is left.
func (c Config) rest(doc document) object {
	if delete(doc.servers, entryName); len(doc.servers) == 0 {
		delete(doc.root, c.table)
	}
	return doc.root
}

// newlineOf returns the line ending that text uses.
func newlineOf(text string) string {
	if strings.Contains(text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

func lineStart(text string, at int) int { return strings.LastIndexByte(text[:at], '\n') + 1 }

// cutLine removes text[from:to], and its line too if nothing else is on it.
func cutLine(text string, from, to int) string {
	rest, after, _ := strings.Cut(text[to:], "\n")
	if start := lineStart(text, from); strings.TrimSpace(text[start:from]+rest) == "" {
		return text[:start] + after
	}
	return text[:from] + text[to:]
}
