package gitrepo

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
)

const maxConfigSize = 4 << 20

// config is one parsed git config file. Its includes are not followed.
type config struct {
	sections []section
	comments []string
	size     int
}

type section struct {
	name    string // as written; empty for keys above the first header
	sub     string
	hasSub  bool
	entries []entry
}

type entry struct {
	key, value string
	bare       bool // written without "=", which means true
}

// readConfig parses the file name beneath dir. An absent file is an empty config.
func readConfig(dir, name string) (config, error) {
	data, err := readFile(dir, name, maxConfigSize)
	if absent(err) {
		return config{}, nil
	}
	if err != nil {
		return config{}, unreadable(dir, name, err)
	}
	c, err := parseConfig(string(data))
	if err != nil {
		return config{}, api.Errorf(api.CodeInvalidProject, "cannot parse %q: %v", filepath.Join(dir, name), err).
			Hintf("Correct that line; git refuses the file too.")
	}
	return c, nil
}

// get returns the last value of a key in a section that has no subsection.
func (c config) get(name, key string) (value string, ok bool) {
	for _, s := range c.sections {
		if s.hasSub || !strings.EqualFold(s.name, name) {
			continue
		}
		for _, e := range s.entries {
			if strings.EqualFold(e.key, key) {
				value, ok = e.value, true
				if e.bare {
					value = "true"
				}
			}
		}
	}
	return value, ok
}

func isTrue(value string) bool {
	switch strings.ToLower(value) {
	case "true", "yes", "on":
		return true
	}
	n, err := strconv.Atoi(value)
	return err == nil && n != 0
}

var (
	subsectionEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	valueEscaper      = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\t", `\t`, "\b", `\b`)
)

// text writes c out without its comments. It is never nil.
func (c config) text() []byte {
	out := []byte{}
	for _, s := range c.sections {
		if s.hasSub {
			out = fmt.Appendf(out, "[%s \"%s\"]\n", s.name, subsectionEscaper.Replace(s.sub))
		} else if s.name != "" {
			out = fmt.Appendf(out, "[%s]\n", s.name)
		}
		for _, e := range s.entries {
			if e.bare {
				out = fmt.Appendf(out, "\t%s\n", e.key)
			} else {
				out = fmt.Appendf(out, "\t%s = \"%s\"\n", e.key, valueEscaper.Replace(e.value))
			}
		}
	}
	return out
}

// parseConfig reads git's config syntax. Its errors quote nothing from the
// file, which may hold credentials.
func parseConfig(text string) (config, error) {
	c := config{sections: []section{{}}, size: len(text)}
	// Two line feeds end the last line even if it asks to be continued.
	p := configParser{text: strings.ReplaceAll(strings.TrimPrefix(text, byteOrderMark), "\r\n", "\n") + "\n\n"}
	for p.span(" \t\r\n"); p.pos < len(p.text); p.span(" \t\r\n") {
		start := p.pos
		var err error
		switch b := p.text[p.pos]; {
		case b == '#' || b == ';':
			p.comment()
		case p.accept('['):
			var s section
			s, err = p.header()
			c.sections = append(c.sections, s)
		case strings.IndexByte(letters, b) >= 0:
			var e entry
			e, err = p.entry()
			last := &c.sections[len(c.sections)-1]
			last.entries = append(last.entries, e)
		default:
			err = errors.New("expected a section or a key")
		}
		if err != nil {
			return config{}, fmt.Errorf("line %d: %w", 1+strings.Count(p.text[:start], "\n"), err)
		}
	}
	c.comments = p.comments
	return c, nil
}

const (
	lowers  = "abcdefghijklmnopqrstuvwxyz"
	uppers  = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	letters = lowers + uppers
	digits  = "0123456789"
)

type configParser struct {
	text     string
	pos      int
	comments []string
}

func (p *configParser) next() byte {
	p.pos++
	return p.text[p.pos-1]
}

func (p *configParser) accept(b byte) bool {
	if p.text[p.pos] != b {
		return false
	}
	p.pos++
	return true
}

// span consumes a run of the given bytes.
func (p *configParser) span(set string) string {
	start := p.pos
	for p.pos < len(p.text) && strings.IndexByte(set, p.text[p.pos]) >= 0 {
		p.pos++
	}
	return p.text[start:p.pos]
}

func (p *configParser) comment() {
	line, _, _ := strings.Cut(p.text[p.pos:], "\n")
	p.comments = append(p.comments, line)
	p.pos += len(line)
}

var errHeader = errors.New("malformed section header")

func (p *configParser) header() (section, error) {
	s := section{name: p.span(letters + digits + "-.")}
	if s.name != "" && p.accept(']') {
		return s, nil
	}
	if p.span(" \t\r") == "" || !p.accept('"') {
		return s, errHeader
	}
	var sub []byte
	for !p.accept('"') {
		p.accept('\\')
		b := p.next()
		if b == '\n' {
			return s, errHeader
		}
		sub = append(sub, b)
	}
	if !p.accept(']') {
		return s, errHeader
	}
	s.sub, s.hasSub = string(sub), true
	return s, nil
}

func (p *configParser) entry() (e entry, err error) {
	e.key = p.span(letters + digits + "-")
	p.span(" \t")
	switch {
	case p.accept('\n'):
		e.bare = true
	case p.accept('='):
		e.value, err = p.value()
	default:
		err = errors.New(`expected "=" after the key`)
	}
	return e, err
}

func (p *configParser) value() (string, error) {
	var value []byte
	keep := 0 // the length without trailing, unquoted space
	quoted := false
	for {
		switch b := p.next(); {
		case b == '\n' && quoted:
			return "", errors.New("a quote is not closed")
		case b == '\n':
			value, _, _ = bytes.Cut(value[:keep], []byte{0})
			return string(value), nil
		case !quoted && (b == '#' || b == ';'):
			p.comment()
			continue
		case !quoted && (b == ' ' || b == '\t' || b == '\r'):
			if len(value) > 0 {
				value = append(value, b)
			}
			continue
		case b == '"':
			quoted = !quoted
		case b != '\\':
			value = append(value, b)
		case !p.accept('\n'):
			i := strings.IndexByte(`ntb\"`, p.next())
			if i < 0 {
				return "", errors.New("unknown escape after a backslash")
			}
			value = append(value, "\n\t\b\\\""[i])
		}
		keep = len(value)
	}
}
