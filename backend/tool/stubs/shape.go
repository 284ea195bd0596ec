package stubs

import (
	"math"
	"slices"
)

// Limits. What lies past one is typed as unknown, and the tool can still be called.
const (
	maxSchema = 256 << 10
	// maxDepth counts arrays, maps, unions and references within one another. A record starts anew, since it has a name.
	maxDepth = 16
	maxEnum  = 512

	// References can multiply a small schema, so what is read is paid for: its text, and nodeCost for each part.
	toolBudget   = 128 << 10
	serverBudget = 2 << 20
	nodeCost     = 24
)

type kind int

const (
	unknownKind kind = iota
	nullKind
	booleanKind
	integerKind
	numberKind
	stringKind
	enumKind
	arrayKind
	mapKind
	recordKind
	unionKind
)

// A shape is as much of a schema as both languages can say. It is a tree, and only records make cycles.
type shape struct {
	kind kind
	// values are an enum's: each a string, a bool, an int64 or nil.
	values []any
	// item is what an array or a map holds.
	item    *shape
	record  *record
	members []*shape
}

// A record is an object with named properties.
type record struct {
	name, doc string
	fields    []field
	// open allows properties beside its fields.
	open bool
	uses int
	// parts are the schemas that it is made of, until its fields are read.
	parts []object
}

type field struct {
	name, doc string
	required  bool
	shape     *shape
}

func unknown() *shape { return &shape{} }

func unionOf(members []*shape) *shape {
	var flat []*shape
	for _, member := range members {
		switch member.kind {
		case unknownKind:
			return member
		case unionKind:
			flat = append(flat, member.members...)
		default:
			flat = append(flat, member)
		}
	}
	switch len(flat) {
	case 0:
		return unknown()
	case 1:
		return flat[0]
	}
	return &shape{kind: unionKind, members: flat}
}

// literal returns a value of JSON as an enum holds it, if both languages have a type for it alone.
func literal(value any) (any, bool) {
	switch v := value.(type) {
	case nil, bool, string:
		return v, true
	case float64:
		if v == math.Trunc(v) && math.Abs(v) < 1<<53 {
			return int64(v), true
		}
	}
	return nil, false
}

func (s *shape) isObject() bool {
	if s.kind == unionKind {
		return !slices.ContainsFunc(s.members, func(member *shape) bool { return !member.isObject() })
	}
	return s.kind == recordKind || s.kind == mapKind
}

// distinct drops each text that came before.
func distinct(texts []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(texts, func(text string) bool {
		again := seen[text]
		seen[text] = true
		return again
	})
}
