package hostpath

import (
	"io/fs"
	"slices"
	"strings"
	"unicode/utf8"
)

// Objection says why no file can be given that name, if none can. It ends the words "its name".
func (s System) Objection(name string) string {
	switch {
	case s != Linux && !utf8.ValidString(name):
		return "is not Unicode"
	case s != Windows:
		return ""
	case strings.ContainsAny(name, `<>:"\|?*`) || strings.ContainsFunc(name, func(r rune) bool { return r < ' ' }):
		return `holds a control character or one of < > : " \ | ? *`
	case strings.HasSuffix(name, ".") || strings.HasSuffix(name, " "):
		return "ends in a dot or a space"
	case isDevice(name):
		return "is the name of a device"
	case mayBeAlias(name):
		return "may be the short alias of another name"
	}
	return ""
}

func isDevice(name string) bool {
	stem, _, _ := strings.Cut(strings.ToLower(name), ".")
	stem = strings.TrimRight(stem, " ")
	if strings.HasPrefix(stem, "com") || strings.HasPrefix(stem, "lpt") {
		return utf8.RuneCountInString(stem) == 4 && strings.ContainsAny(stem[3:], "0123456789¹²³")
	}
	return slices.Contains([]string{"con", "prn", "aux", "nul", "conin$", "conout$"}, stem)
}

// mayBeAlias knows the form of PROGRA~1.TXT.
func mayBeAlias(name string) bool {
	stem, ending, _ := strings.Cut(name, ".")
	i := strings.LastIndexByte(stem, '~')
	if i < 1 || strings.ContainsAny(stem+ending, ". ") {
		return false
	}
	number := stem[i+1:]
	return utf8.RuneCountInString(stem[:i]) <= 6 && utf8.RuneCountInString(ending) <= 3 &&
		number != "" && len(number) <= 6 && strings.Trim(number, "0123456789") == ""
}

// CanLink reports whether a sandbox's link would mean the same on the system.
// Windows would read a drive, a share or a folder into some targets.
func (s System) CanLink(target string) bool {
	return s != Windows || !strings.HasPrefix(target, "/") && !strings.ContainsAny(target, `\:`)
}

// Perm returns the permission bits that a sandbox is to see. Windows keeps
// none, so there a file can be run if its name says so.
func (s System) Perm(name string, mode fs.FileMode) fs.FileMode {
	switch {
	case s != Windows:
		return mode.Perm()
	case mode.IsDir():
		return 0o755
	case strings.HasSuffix(name, ".sh") || slices.Contains([]string{"configure", "gradlew", "mvnw"}, name):
		return 0o555 | mode&0o200
	}
	return 0o444 | mode&0o200
}
