package stubs

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const maxName = 64

const (
	jsKeywords = `arguments await break case catch class const continue debugger default delete do else enum eval export
		extends false finally for function if implements import in instanceof interface let new null package private
		protected public return static super switch this throw true try typeof undefined var void while with yield
		exports globalThis module require`
	objectMembers = `constructor hasOwnProperty isPrototypeOf propertyIsEnumerable toLocaleString toString valueOf`
	// JavaScript calls these by itself: to await a module, or to print one.
	jsHooks = `then toJSON ` + objectMembers

	pythonKeywords = `False None True and as assert async await break class continue def del elif else except finally for
		from global if import in is lambda nonlocal not or pass raise return try while with yield`
	// A function of one of these names would change the annotations after it.
	pythonTypes = `bool float int str`

	// What the modules import, and what the packages export beside the modules.
	ownTypes = `Any Array Dict Function List Literal Promise TypedDict Union
		CallOptions Content Result ToolDenied ToolError ToolFailed ToolServerDown`
	ownFunctions = `call textOf text_of`
)

// A spelling turns any names into distinct identifiers of ASCII.
type spelling struct {
	fits     func(name string) bool
	join     func(words []string) string
	reserved string
}

func jsNames() spelling {
	return spelling{isIdentifier, camel, jsKeywords + " " + jsHooks + " " + ownTypes}
}

func pythonNames() spelling {
	return spelling{isIdentifier, snake, pythonKeywords + " " + pythonTypes + " " + ownTypes}
}

// pythonParameters may start with one underscore, as _id does.
func pythonParameters() spelling {
	fits := func(name string) bool { return isIdentifier(strings.TrimPrefix(name, "_")) }
	return spelling{fits, snake, pythonKeywords + " _call _more"}
}

// nodePaths keep their dashes. They are in lower case, since tsc refuses files that differ only in case.
func nodePaths() spelling {
	fits := func(name string) bool {
		return name == strings.ToLower(name) && isIdentifier(strings.ReplaceAll(name, "-", "_"))
	}
	return spelling{fits: fits, join: func(words []string) string { return strings.ToLower(snake(words)) }}
}

func (s spelling) without(words string) spelling {
	s.reserved += " " + words
	return s
}

// assign spells names that differ. One that is an identifier already keeps it. Where others would meet,
// each gets a hash of itself and not a number, so their order cannot decide which tool a script calls.
func (s spelling) assign(names []string) []string {
	reserved := setOf(strings.Fields(s.reserved))
	spelt, claims := make([]string, len(names)), map[string]int{}
	for i, name := range names {
		if spelt[i] = name; !s.fits(name) {
			spelt[i] = s.mend(name)
		}
		if reserved[spelt[i]] {
			spelt[i] += "_"
		}
		claims[spelt[i]]++
	}
	for i, name := range names {
		if spelt[i] == name || claims[spelt[i]] == 1 {
			continue
		}
		for spelt[i] = hashed(spelt[i], name); claims[spelt[i]] > 0; {
			spelt[i] += "_"
		}
		claims[spelt[i]]++
	}
	return spelt
}

func (s spelling) mend(name string) string {
	mended := s.join(wordsOf(name))
	switch {
	case mended == "":
		return hashed("x", name)
	case !isLetter(rune(mended[0])):
		mended = "x" + mended
	}
	if len(mended) > maxName {
		return hashed(mended[:maxName], name)
	}
	return mended
}

func hashed(stem, name string) string {
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s_%x", strings.TrimRight(stem, "_"), sum[:4])
}

// typeNames has the last number given to each name of a module. Types run nothing, so they can be numbered.
type typeNames map[string]int

func newTypeNames(functions []string) typeNames {
	names := typeNames{}
	for _, name := range slices.Concat(functions, strings.Fields(ownTypes), strings.Fields(pythonKeywords)) {
		names[name] = 1
	}
	return names
}

func (t typeNames) claim(stem string) string {
	name := stem
	for t[name] > 0 {
		t[stem]++
		name = stem + strconv.Itoa(t[stem])
	}
	t[name] = 1
	return name
}

func isLetter(r rune) bool { return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' }

func isSeparator(r rune) bool { return !isLetter(r) && (r < '0' || r > '9') }

func isIdentifier(name string) bool {
	return name != "" && len(name) <= maxName && isLetter(rune(name[0])) &&
		!strings.ContainsFunc(name, func(r rune) bool { return r != '_' && isSeparator(r) })
}

func wordsOf(name string) []string { return strings.FieldsFunc(name, isSeparator) }

func snake(words []string) string { return strings.Join(words, "_") }

func camel(words []string) string {
	if len(words) == 0 {
		return ""
	}
	return words[0] + pascal(snake(words[1:]))
}

func pascal(name string) string {
	return strings.Join(collect(wordsOf(name), func(word string) string { return strings.ToUpper(word[:1]) + word[1:] }), "")
}

func setOf(words []string) map[string]bool {
	set := make(map[string]bool, len(words))
	for _, word := range words {
		set[word] = true
	}
	return set
}
