package profile

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
)

var extensions = []string{".yaml", ".yml"}

// Library finds profiles. The zero value has only the built-in ones.
type Library struct {
	// Dir holds the user's own profiles, as NAME.yaml or NAME.yml. It need not
	// exist. Built-in names win over the files in it.
	Dir string
	// CheckPolicy compiles a Rego file. It is passed in so that this package need not link OPA.
	CheckPolicy func(Policy) error
}

// List returns the built-in profiles and then the user's. One that does not
// load has only its name, its source and a description that says why.
func (l Library) List() ([]Profile, error) {
	files, err := l.files()
	if err != nil {
		return nil, err
	}
	var all []Profile
	for _, name := range builtInNames {
		p, _ := builtIn(name)
		all = append(all, p)
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		p, err := l.Named(name)
		if err != nil {
			path := files[name][0]
			cause, _, _ := strings.Cut(err.Error(), "\n")
			p = Profile{Name: stem(path), Source: path, Description: "invalid: " + cause}
		}
		all = append(all, p)
	}
	return all, nil
}

// Named returns the profile with that name or alias, in any case. It never
// takes a path, so the name may come from an agent.
func (l Library) Named(name string) (Profile, error) {
	if p, ok := builtIn(name); ok {
		return p, nil
	}
	path, err := l.find(name)
	if err != nil {
		return Profile{}, err
	}
	p, err := l.File(path)
	if err != nil {
		return Profile{}, err
	}
	// Whatever the file calls itself, this is the name that finds it again.
	p.Name = stem(path)
	return p, nil
}

// File loads a file that the user named, and so trusts.
func (l Library) File(path string) (Profile, error) {
	path, err := absolute(path)
	if err != nil {
		return Profile{}, err
	}
	data, err := readFile(path)
	if err != nil {
		return Profile{}, err
	}
	p, _, err := l.resolve(parseDocument(path, data), stem(path))
	return p, err
}

func absolute(path string) (string, error) {
	abs, err := filepath.Abs(path)
	if err != nil {
		return "", unreadable(path, err)
	}
	return abs, nil
}

func stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }

// find returns the file of the user's profile with that name.
func (l Library) find(name string) (string, error) {
	if !isName(name) {
		return "", api.Errorf(api.CodeInvalidProfile, "%s is not the name of a profile", quote(name)).
			Hintf("give a name from `draftbox profile ls`, not a path")
	}
	files, err := l.files()
	if err != nil {
		return "", err
	}
	switch paths := files[strings.ToLower(name)]; len(paths) {
	case 0:
		names := slices.Concat(builtInNames, slices.Sorted(maps.Keys(builtInAliases)), slices.Sorted(maps.Keys(files)))
		return "", api.Errorf(api.CodeNotFound, "there is no profile named %s", quote(name)).Hintf("%s", suggest(name, names))
	case 1:
		return paths[0], nil
	default:
		return "", api.Errorf(api.CodeInvalidProfile, "%s have the same name", strings.Join(paths, " and ")).Hintf("rename or remove one of them")
	}
}

// files returns the user's files by their names in lower case, less those that
// a built-in name shadows.
func (l Library) files() (map[string][]string, error) {
	files := map[string][]string{}
	if l.Dir == "" {
		return files, nil
	}
	dir, err := absolute(l.Dir)
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, unreadable(dir, err)
	}
	for _, e := range entries {
		name := strings.ToLower(stem(e.Name()))
		if _, shadowed := builtIn(name); !shadowed && isName(name) && isFile(e.Name(), extensions...) {
			files[name] = append(files[name], filepath.Join(dir, e.Name()))
		}
	}
	return files, nil
}
