package profile

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/draftbox-dev/draftbox/backend/api"
)

var (
	namePattern    = regexp.MustCompile(`^[\pL\pN_][\pL\pN._-]*$`)
	envNamePattern = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_.-]*$`)
	// A backslash before a letter is a Windows separator, not an escape.
	separatorPattern = regexp.MustCompile(`\\[\pL\pN._]`)
)

func hasControl(s string) bool { return strings.ContainsFunc(s, unicode.IsControl) }

// isName reports whether s can name a profile in a [Library]. It counts by
// itself, since a pattern that did would take 7 ms of the manager's start to compile.
func isName(s string) bool {
	return utf8.RuneCountInString(s) <= 64 && namePattern.MatchString(s) && !strings.Contains(s, "..")
}

// CheckEnv checks an entry of the form K=V, or K to pass the caller's value.
// Its errors never repeat the value, which may be a key.
func CheckEnv(entry string) error {
	name, value, _ := strings.Cut(entry, "=")
	if err := checkEnvName(name); err != nil {
		return err
	}
	if strings.ContainsRune(value, 0) {
		return badValue("the value of %s holds a NUL byte", quote(name)).Hintf("remove it: no variable can hold one")
	}
	return nil
}

func checkEnvName(name string) error {
	if strings.EqualFold(name, api.PassphraseVar) {
		return badValue("%s unlocks your secrets, so no sandbox gets it", api.PassphraseVar).Hintf("give the sandbox one secret with --secret")
	}
	if envNamePattern.MatchString(name) {
		return nil
	}
	// What follows a mistyped separator is the value.
	if i := strings.IndexAny(name, ":= "); i >= 0 && i+1 < len(name) {
		name = name[:i+1] + "..."
	}
	return badValue("%s is not the name of a variable", quote(name)).Hintf("write NAME=VALUE or NAME; a name starts with a letter or _ and has no spaces")
}

func parseEnv(entry string) (string, error) { return entry, CheckEnv(entry) }

// parseHide refuses the patterns that would hide nothing without a word.
func parseHide(s string) (string, error) {
	pattern := strings.TrimSpace(s)
	if strings.HasPrefix(pattern, "./") {
		pattern = pattern[1:]
	}
	_, syntax := path.Match(pattern, "")
	switch {
	case strings.HasPrefix(pattern, "!"):
		return "", badValue("the pattern %s is a negation", quote(s)).Hintf("remove it: a profile can only hide more")
	case strings.HasPrefix(pattern, "#"):
		return "", badValue("the pattern %s is a comment", quote(s)).Hintf(`put \ before the # to match one`)
	case strings.HasPrefix(pattern, "~/") || slices.Contains(strings.Split(pattern, "/"), ".."):
		return "", badValue("the pattern %s leaves the project", quote(s)).Hintf("write it relative to the project's root, such as secrets/**")
	case hasCurlyQuotes(pattern):
		return "", curlyQuotes(s)
	case separatorPattern.MatchString(pattern):
		return "", badValue("the pattern %s separates folders with a backslash", quote(s)).Hintf("did you mean %s?", quote(strings.ReplaceAll(pattern, `\`, "/")))
	case strings.Trim(pattern, "/.") == "" || hasControl(pattern) || syntax != nil:
		return "", badValue("%s is not a pattern", quote(s)).Hintf("write it as in .gitignore, such as *.pem or secrets/**")
	}
	return pattern, nil
}

// parseRule reads a command rule and evens out its spacing.
func parseRule(s string) (string, error) {
	rule := strings.Join(strings.Fields(s), " ")
	if rule == "" || hasControl(rule) {
		return "", badValue("%s is not a command", quote(s)).Hintf("write its first words, such as git push")
	}
	if hasCurlyQuotes(rule) {
		return "", curlyQuotes(s)
	}
	return rule, nil
}

// hasCurlyQuotes spots text pasted from a document. YAML takes such quotes as
// part of the value, which then matches nothing.
func hasCurlyQuotes(s string) bool { return strings.IndexAny(s, "“”‘’„") == 0 }

func curlyQuotes(s string) error {
	return badValue("%s is in curly quotes", quote(s)).Hintf("use straight ones")
}

// ruleCovers reports whether every command that rule matches also matches wide.
func ruleCovers(wide, rule string) bool { return strings.HasPrefix(rule+" ", wide+" ") }

// parseLabel reads text that lists will show, as one line.
func parseLabel(s string) (string, error) {
	label := strings.Join(strings.Fields(s), " ")
	if hasControl(label) {
		return "", badValue("%s holds a control character", quote(s)).Hintf("use plain text")
	}
	return label, nil
}

func parseArgument(s string) (string, error) {
	if strings.ContainsRune(s, 0) {
		return "", badValue("%s holds a NUL byte", quote(s)).Hintf("remove it: no command can hold one")
	}
	return s, nil
}

func parseIntent(s string) (string, error) {
	if strings.TrimSpace(s) == "" {
		return "", badValue("the command is empty").Hintf("write one, such as make test")
	}
	return parseArgument(strings.TrimSpace(s))
}
