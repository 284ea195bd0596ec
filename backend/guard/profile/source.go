package profile

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/paths"
)

// Files lists the user's own profiles, each with what keeps it from loading.
func (l Library) Files() ([]api.ProfileFile, error) {
	files, err := l.files()
	list := []api.ProfileFile{}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		_, loadErr := l.Named(name)
		problem, _ := errors.AsType[*api.Error](loadErr)
		list = append(list, api.ProfileFile{Name: stem(files[name][0]), Error: problem})
	}
	return list, err
}

// Source returns the text of a profile, also of one that does not load.
func (l Library) Source(name string) (api.ProfileSource, error) {
	if p, ok := builtIn(name); ok {
		data, err := builtInFiles.ReadFile("builtin/" + p.Name + ".yaml")
		return api.ProfileSource{YAML: string(data), BuiltIn: true}, err
	}
	path, err := l.find(name)
	if err != nil {
		return api.ProfileSource{}, err
	}
	data, err := readFile(path)
	text, badLine := decodeText(data)
	if badLine != 0 {
		text = strings.ToValidUTF8(string(data), "\ufffd")
	}
	return api.ProfileSource{YAML: text}, err
}

// findOwn is find for a profile that is to be changed.
func (l Library) findOwn(name string) (string, error) {
	if _, ok := builtIn(name); ok {
		return "", api.Errorf(api.CodeConflict, "%s is a built-in profile, which cannot be changed", quote(name)).
			Hintf("Make one with another name that has `extends: %s`.", name)
	}
	if !isName(name) {
		return "", api.Errorf(api.CodeInvalidProfile, "%s cannot be the name of a profile", quote(name)).
			Hintf("Use up to 64 letters, digits, '.', '_' and '-', and start with a letter or a digit.")
	}
	return l.find(name)
}

// Save writes one of the user's profiles, whole or not at all, provided that it
// would load. With onlyNew it replaces none.
func (l Library) Save(name, text string, onlyNew bool) (Profile, error) {
	path, err := l.findOwn(name)
	switch {
	case api.IsCode(err, api.CodeNotFound):
		path, err = absolute(filepath.Join(l.Dir, name+extensions[0]))
	case err == nil && onlyNew:
		err = api.Errorf(api.CodeNameTaken, "there is a profile named %s already", quote(stem(path))).Hintf("Choose another name.")
	}
	if err != nil {
		return Profile{}, err
	}
	if len(text) > maxFileSize {
		return Profile{}, api.Errorf(api.CodeTooLarge, "the profile is larger than %d KiB", maxFileSize>>10).Hintf("Shorten it.")
	}
	p, _, err := l.resolve(parseDocument(path, []byte(text)), "")
	if problem, ok := errors.AsType[*api.Error](err); ok {
		return Profile{}, problem.Hintf("Nothing was saved. Correct it, and save again.")
	} else if err != nil {
		return Profile{}, err
	}
	p.Name = stem(path)
	if err := paths.Replace(path, []byte(text), nil); err != nil {
		return Profile{}, unwritable(path, err)
	}
	return p, nil
}

func unwritable(path string, err error) error {
	return api.Errorf(api.CodeInvalidProfile, "cannot change %s: %v", path, err).Hintf("Check the disk, and the folder's permissions.")
}

// Delete removes one of the user's profiles, unless another of them extends it.
func (l Library) Delete(name string) error {
	path, err := l.findOwn(name)
	if err != nil {
		return err
	}
	files, err := l.files()
	if err != nil {
		return err
	}
	for _, other := range slices.Sorted(maps.Keys(files)) {
		if from := files[other][0]; from != path && l.parentOf(from) == path {
			return api.Errorf(api.CodeConflict, "the profile %s extends %s", quote(stem(from)), quote(stem(path))).Hintf("Change or delete that one first.")
		}
	}
	if err := os.Remove(path); err != nil {
		return unwritable(path, err)
	}
	return nil
}

// parentOf returns the file that a file extends, or "".
func (l Library) parentOf(path string) string {
	data, err := readFile(path)
	if err != nil {
		return ""
	}
	d, locate := parseDocument(path, data), l.find
	if isFile(d.extends, extensions...) {
		locate = d.hostPath
	}
	parent, _ := locate(d.extends)
	return parent
}
