package profile

import (
	"maps"
	"slices"
	"strings"
)

// field is the value of one key, named as messages name it.
type field struct {
	*node
	name    string // Such as "commands.deny".
	keyLine int
}

// handlers says what to do with each key that a map may have.
type handlers map[string]func(field)

// synonyms are other spellings of a key.
var synonyms = map[string]string{"memory": "mem"}

// walk hands each key of the map f to its handler. Case does not matter.
func (r *report) walk(f field, known handlers) {
	if f.kind != kindMap && f.kind != kindNull {
		r.wrongKind(f, "keys and values, each as `key: value`")
		return
	}
	seen := map[string]int{}
	for _, p := range f.pairs {
		key := strings.ToLower(p.key)
		if meant := synonyms[key]; known[meant] != nil {
			key = meant
		}
		switch {
		case known[key] == nil:
			r.addf(p.line, "unknown key %s; %s", quote(join(f.name, p.key)), suggest(key, slices.Sorted(maps.Keys(known))))
		case r.once(seen, join(f.name, key), p.line):
			known[key](field{node: p.value, name: join(f.name, key), keyLine: p.line})
		}
	}
}

func join(parent, key string) string {
	if parent == "" {
		return key
	}
	return parent + "." + key
}

// once reports whether key is new to seen, and complains if it is not.
func (r *report) once(seen map[string]int, key string, line int) bool {
	if first, ok := seen[key]; ok {
		r.addf(line, "%s is already set on line %d; keep one of them", quote(key), first)
		return false
	}
	seen[key] = line
	return true
}

func (r *report) wrongKind(f field, want string) {
	name := f.name
	if name == "" {
		name = "a profile"
	}
	r.addf(f.line, "%s takes %s, but has %s", name, want, f.kind)
}

// elements returns the items of a list. A single value is not a list of one:
// `hide: a, b` would then hide nothing, and not say so.
func (r *report) elements(f field) []field {
	if f.kind != kindList && f.kind != kindNull {
		r.wrongKind(f, "a list, such as [a, b]")
	}
	items := make([]field, len(f.items))
	for i, item := range f.items {
		items[i] = field{node: item, name: f.name, keyLine: item.line}
	}
	return items
}

// scalar parses a single value. It returns zero if r has been told of a problem.
func scalar[T any](r *report, f field, parse func(string) (T, error)) T {
	var zero T
	if f.kind != kindScalar {
		r.wrongKind(f, "a single value here")
		return zero
	}
	v, err := parse(f.text)
	if err != nil {
		r.add(f.line, f.name, err)
		return zero
	}
	return v
}

// into returns a handler that stores a single value.
func into[T any](r *report, to *T, parse func(string) (T, error)) func(field) {
	return func(f field) { *to = scalar(r, f, parse) }
}

// intoList returns a handler that stores a list.
func intoList(r *report, to *[]string, parse func(string) (string, error)) func(field) {
	return func(f field) {
		for _, item := range r.elements(f) {
			*to = append(*to, scalar(r, item, parse))
		}
	}
}
