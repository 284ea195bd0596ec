package preset

import (
	"archive/tar"
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// Home holds files for a sandbox's home, by their paths in it.
type Home map[string]Content

// Content is one file of a [Home].
type Content struct {
	Data       []byte
	Executable bool
}

// Place is what a preset's files may say of their sandbox.
type Place struct {
	Briefing Briefing
	// Vars holds the values of ${project} and ${workdir}.
	Vars map[string]string
	// Keys holds, by secret, more variables for the files that go with it. See [KeyVars].
	Keys map[string]map[string]string
}

// KeyVars returns the variables that every placeholder gives.
func KeyVars(placeholder string) map[string]string {
	// Claude Code remembers by its end that a key was accepted.
	return map[string]string{"key": placeholder, "key_end": placeholder[max(0, len(placeholder)-20):]}
}

// Settle lays the preset's files over those in home.
func (p Preset) Settle(home Home, place Place) error {
	for _, f := range p.Files {
		keyVars, given := place.Keys[f.With]
		if f.With != "" && !given {
			continue
		}
		old := home[f.Path].Data
		if f.Briefing {
			home[f.Path] = Content{Data: place.Briefing.after(old)}
			continue
		}
		root, err := parseSettings(f.Path, old)
		if err != nil || spread(root, 0) > maxSpread {
			// The agent has broken its own copy, and could not start with it.
			root = object{}
		}
		var pairs []string
		for _, vars := range []map[string]string{keyVars, place.Vars} {
			for name, value := range vars {
				pairs = append(pairs, "${"+name+"}", value)
			}
		}
		merge(root, f.Set, strings.NewReplacer(pairs...))
		text, err := formatSettings(f.Path, root)
		if err != nil {
			return fmt.Errorf("make %s for %s: %w", f.Path, p.Title, err)
		}
		home[f.Path] = Content{Data: text}
	}
	return nil
}

// Archive returns the files as a tar, to be unpacked inside the sandbox.
func (h Home) Archive() ([]byte, error) {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	// A machine's clock may lag, and tar warns of a time in the future.
	made := time.Now().Add(-time.Hour)
	for _, at := range slices.Sorted(maps.Keys(h)) {
		header := &tar.Header{Name: at, Mode: 0o600, Size: int64(len(h[at].Data)), ModTime: made}
		if h[at].Executable {
			header.Mode = 0o700
		}
		if err := w.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := w.Write(h[at].Data); err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return archive.Bytes(), err
}
