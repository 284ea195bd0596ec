package preset

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"

	"github.com/draftbox-dev/draftbox/backend/api"
)

//go:embed builtin/*.yaml
var builtin embed.FS

const (
	extension     = ".yaml"
	maxPresetSize = 64 << 10
)

var validName = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]*$`)

// Library holds the built-in presets and the user's.
type Library struct {
	// Dir holds the user's. One with a built-in's name replaces the top-level keys that it has.
	Dir string
}

// Names lists the presets in order.
func (l Library) Names() (names []string) {
	own, _ := os.ReadDir(l.Dir)
	shipped, _ := builtin.ReadDir("builtin")
	for _, entry := range append(own, shipped...) {
		if name, ok := strings.CutSuffix(entry.Name(), extension); ok && validName.MatchString(name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Get reads one preset.
func (l Library) Get(name string) (p Preset, err error) {
	names, asked := l.Names(), name
	if name = strings.ToLower(strings.TrimSpace(name)); !slices.Contains(names, name) {
		return p, api.Errorf(api.CodeNotFound, "there is no coding agent %.80q", asked).Hintf("Choose one of %s.", strings.Join(names, ", "))
	}
	if text, err := builtin.ReadFile("builtin/" + name + extension); err == nil {
		if err := p.overlay(text); err != nil {
			return p, fmt.Errorf("the built-in preset %s: %w", name, err)
		}
	}
	file := filepath.Join(l.Dir, name+extension)
	text, err := readFile(file, maxPresetSize)
	if err == nil {
		err = p.overlay(text)
	} else if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	p.Name, p.Quiet = name, cmp.Or(p.Quiet, defaultQuiet)
	if p.SignIn != nil && !p.HasKey(p.SignIn.Secret) {
		p.Keys = slices.Insert(p.Keys, 0, Key{p.SignIn.Secret, p.SignIn.Hosts})
	}
	if err = cmp.Or(err, p.check()); err != nil {
		return p, api.Errorf(api.CodeInvalidProfile, "%s: %v", file, err).Hintf("Correct the preset, or delete it. See docs/coding-agents.md.")
	}
	return p, nil
}

// overlay replaces the fields for which a file has a key.
func (p *Preset) overlay(text []byte) error {
	text = plainText(text)
	if err := checkNesting(text); err != nil {
		return err
	}
	var given map[string]any
	var own Preset
	err := yaml.Unmarshal(text, &given)
	if err == nil && fmt.Sprint(given["version"]) != fmt.Sprint(format) {
		return fmt.Errorf("version must be %d, the only one that this Draftbox reads", format)
	}
	if err = cmp.Or(err, yaml.UnmarshalWithOptions(text, &own, yaml.DisallowUnknownField())); err != nil {
		return errors.New(yaml.FormatError(err, false, false))
	}
	for field, value := range reflect.ValueOf(own).Fields() {
		if _, ok := given[field.Tag.Get("yaml")]; ok {
			reflect.ValueOf(p).Elem().FieldByIndex(field.Index).Set(value)
		}
	}
	return nil
}
