package gitrepo

import "strings"

// glob matches one component of a path.
type glob struct {
	tokens []token
	sets   []byteSet
	deep   bool // "**": stands for any number of components instead
}

// A token below 256 is that byte.
type token int32

const (
	tokenStar token = 256 + iota
	tokenAny
	tokenSet // tokenSet+i is sets[i]
)

type byteSet [4]uint64

func (s *byteSet) add(b byte)      { s[b/64] |= 1 << (b % 64) }
func (s *byteSet) has(b byte) bool { return s[b/64]&(1<<(b%64)) != 0 }

// parseGlobs splits a pattern into components. A malformed pattern matches
// nothing, and ok is false. With fold, the globs expect names in lower case.
func parseGlobs(s string, fold bool) (globs []glob, ok bool) {
	var g glob
	stars := 0
	// Git lets "**" stand for no component at all only before a plain slash.
	finish := func(plainSlash bool) {
		deep := stars > 1 && len(g.tokens) == 1
		if !deep || !plainSlash {
			globs = append(globs, g)
		}
		if deep {
			globs = append(globs, glob{deep: true})
		}
		g, stars = glob{}, 0
	}
	for s != "" {
		b := s[0]
		s = s[1:]
		switch b {
		case '/':
			finish(true)
		case '*':
			if stars++; len(g.tokens) == 0 || g.tokens[len(g.tokens)-1] != tokenStar {
				g.tokens = append(g.tokens, tokenStar)
			}
		case '?':
			g.tokens = append(g.tokens, tokenAny)
		case '[':
			var set byteSet
			if set, s, ok = parseSet(s, fold); !ok {
				return nil, false
			}
			g.tokens = append(g.tokens, tokenSet+token(len(g.sets)))
			g.sets = append(g.sets, set)
		case '\\':
			if s == "" {
				return nil, false
			}
			if b, s = s[0], s[1:]; b == '/' {
				finish(false)
			} else {
				g.tokens = append(g.tokens, token(b))
			}
		default:
			if fold {
				b = lower(b)
			}
			g.tokens = append(g.tokens, token(b))
		}
	}
	finish(false)
	return globs, true
}

// classes holds each character class as pairs of a first and a last byte.
var classes = map[string]string{
	"alnum": "09AZaz", "alpha": "AZaz", "blank": "\t\t  ", "cntrl": "\x00\x1f\x7f\x7f",
	"digit": "09", "graph": "!~", "lower": "az", "print": " ~",
	"punct": "!/:@[`{~", "space": "\t\n\r\r  ", "upper": "AZ", "xdigit": "09AFaf",
}

// parseSet reads a bracket expression from just after its "[".
func parseSet(s string, fold bool) (set byteSet, rest string, ok bool) {
	addRange := func(first, last byte) {
		for b := int(first); b <= int(last); b++ {
			set.add(byte(b))
			if fold { // git folds ranges and classes, but not single members
				set.add(lower(byte(b)))
			}
		}
	}
	negated := strings.HasPrefix(s, "!") || strings.HasPrefix(s, "^")
	if negated {
		s = s[1:]
	}
	var from byte        // the member that a "-" would start a range from
	unsearched := len(s) // spares a second search for the same "]"
	for first := true; first || !strings.HasPrefix(s, "]"); first = false {
		if strings.HasPrefix(s, "[:") && len(s) <= unsearched {
			name, after, closed := strings.Cut(s[2:], "]")
			unsearched = len(after)
			if name, isClass := strings.CutSuffix(name, ":"); isClass && closed {
				pairs, known := classes[name]
				if !known {
					return set, "", false
				}
				for ; pairs != ""; pairs = pairs[2:] {
					addRange(pairs[0], pairs[1])
				}
				s, from = after, 0
				continue
			}
		}
		isRange := from != 0 && len(s) > 1 && s[0] == '-' && s[1] != ']'
		if isRange {
			s = s[1:]
		}
		if s = strings.TrimPrefix(s, `\`); s == "" {
			return set, "", false
		}
		if isRange {
			addRange(from, s[0])
			from = 0
		} else {
			set.add(s[0])
			from = s[0]
		}
		s = s[1:]
	}
	if negated {
		set = byteSet{^set[0], ^set[1], ^set[2], ^set[3]}
	}
	return set, s[1:], true
}

func lower(b byte) byte {
	if 'A' <= b && b <= 'Z' {
		return b + 'a' - 'A'
	}
	return b
}

// match goes back only to the latest star, which can take up whatever an
// earlier one could, so the time is at worst the product of the lengths.
func (g *glob) match(name string) bool {
	t, n := 0, 0
	retryT, retryN := -1, 0
	for n < len(name) {
		switch {
		case t < len(g.tokens) && g.tokens[t] == tokenStar:
			t++
			retryT, retryN = t, n
		case t < len(g.tokens) && g.accepts(g.tokens[t], name[n]):
			t, n = t+1, n+1
		case retryT >= 0:
			retryN++
			t, n = retryT, retryN
		default:
			return false
		}
	}
	return t == len(g.tokens) || t == len(g.tokens)-1 && g.tokens[t] == tokenStar
}

func (g *glob) accepts(t token, b byte) bool {
	return t == token(b) || t == tokenAny || t >= tokenSet && g.sets[t-tokenSet].has(b)
}

// matchPath does for components and "**" what [glob.match] does for bytes and "*".
func matchPath(globs []glob, path string) bool {
	g := 0
	retryG, retryPath := -1, ""
	for path != "" {
		name, rest, _ := strings.Cut(path, "/")
		switch {
		case g < len(globs) && globs[g].deep:
			g++
			retryG, retryPath = g, path
		case g < len(globs) && globs[g].match(name):
			g, path = g+1, rest
		case retryG >= 0:
			_, retryPath, _ = strings.Cut(retryPath, "/")
			g, path = retryG, retryPath
		default:
			return false
		}
	}
	return g == len(globs) || g == len(globs)-1 && globs[g].deep
}
