package report

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"syscall"
)

// The bounds of a log's end. Three such fit in a forge's comment.
const (
	readBytes  = 256 << 10
	maxEntries = 50
	// maxEntryLines keeps the start of a crash, which has its cause.
	maxEntryLines = 40
	maxLineBytes  = 500
	maxLogBytes   = 16 << 10
)

// Log is the end of one log.
type Log struct {
	Name  string   `json:"name"`
	Lines []string `json:"lines"`
	// Problem says why it could not be read.
	Problem string `json:"problem,omitempty"`

	entries []entry
}

// entry is one line of JSON, or all the plain lines between two such.
type entry struct {
	// whole is shown once the manager has masked it, and otherwise bare, which holds no text of anyone else's.
	whole, bare string
}

func readLog(name, path string) Log {
	text, torn, err := readEnd(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	lines := strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })
	if !torn || len(lines) == 0 {
		return logOf(name, lines, err)
	}
	// What was cut off may be what a key is known by.
	plain := slices.IndexFunc(lines[1:], func(line string) bool { return strings.HasPrefix(line, "{") })
	if plain < 0 {
		plain = len(lines) - 1
	}
	rest := strings.FieldsFunc(plainEntry(lines[1:1+plain]).bare, func(r rune) bool { return r == '\n' })
	return logOf(name, append(rest, lines[1+plain:]...), err)
}

func readEnd(path string) (text string, torn bool, _ error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", false, err
	} else if !info.Mode().IsRegular() {
		return "", false, errors.New("it is not a regular file")
	}
	file, err := os.Open(path)
	if err != nil {
		return "", false, err
	}
	defer file.Close()
	start := max(info.Size()-readBytes, 0)
	data, err := io.ReadAll(io.NewSectionReader(file, start, readBytes))
	return string(data), start > 0, err
}

func logOf(name string, lines []string, err error) Log {
	log := Log{Name: name}
	if err != nil {
		log.Problem = err.Error()
	}
	var plain []string
	endPlain := func() {
		if len(plain) > 0 {
			log.entries, plain = append(log.entries, plainEntry(plain)), nil
		}
	}
	for _, line := range lines {
		var fields map[string]any
		if json.Unmarshal([]byte(line), &fields) == nil && fields != nil {
			endPlain()
			log.entries = append(log.entries, jsonEntry(fields))
			continue
		}
		if isCrash(line) || isStartFailure(line) {
			endPlain()
		}
		plain = append(plain, line)
	}
	endPlain()
	log.entries = log.entries[max(len(log.entries)-maxEntries, 0):]
	return log
}

// jsonEntry undoes JSON's escapes, behind which a secret would not be found.
func jsonEntry(fields map[string]any) (e entry) {
	for _, name := range []string{"time", "level", "msg"} {
		e.whole += fmt.Sprint(fields[name], " ")
		delete(fields, name)
	}
	e.whole = strings.TrimSpace(e.whole)
	e.bare = e.whole
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		// Further lines are some program's output.
		value, _, _ := strings.Cut(fmt.Sprint(fields[name]), "\n")
		e.whole += " " + name + "=" + value
		if !slices.Contains([]string{"call", "code", "method", "seconds", "status"}, name) {
			value = withheld + systemError(value)
		}
		e.bare += " " + name + "=" + value
	}
	return e
}

const withheld = "[withheld]"

// systemError returns the end of a message, if those are the system's own words.
func systemError(message string) string {
	const lastErrno = 133
	for errno := syscall.Errno(1); errno <= lastErrno; errno++ {
		if cause := ": " + errno.Error(); strings.HasSuffix(message, cause) {
			return cause
		}
	}
	return ""
}

func isCrash(line string) bool {
	return strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ")
}

// isStartFailure is true of a line that a manager wrote before it had any secret.
func isStartFailure(line string) bool { return strings.HasPrefix(line, "draftboxd: ") }

func plainEntry(lines []string) entry {
	var whole, bare []string
	for i, line := range lines {
		kept := isSource(line) || isStartFailure(line) || strings.HasPrefix(line, "hint: ") && i > 0 && isStartFailure(lines[i-1]) ||
			strings.HasPrefix(line, "goroutine ") || strings.HasPrefix(line, "panic: runtime error: ") || strings.HasPrefix(line, "fatal error: ")
		if i+1 < len(lines) && isSource(lines[i+1]) {
			// A frame's arguments are memory, and may be a key's bytes.
			if at := strings.LastIndexByte(line, '('); at > 0 && strings.HasSuffix(line, ")") {
				line = line[:at] + "(...)"
			}
			kept = true
		}
		if whole = append(whole, line); kept {
			bare = append(bare, line)
		} else if len(bare) == 0 || bare[len(bare)-1] != withheld {
			bare = append(bare, withheld)
		}
	}
	return entry{strings.Join(whole, "\n"), strings.Join(bare, "\n")}
}

// isSource is true of the second line of a stack's frame.
func isSource(line string) bool {
	return strings.HasPrefix(line, "\t") && (strings.Contains(line, ".go:") || strings.Contains(line, ".s:"))
}

// settle fills Lines. It comes after the masking, since a key that is cut short is not found.
func (l *Log) settle() {
	room := maxLogBytes
	for _, e := range slices.Backward(l.entries) {
		lines := strings.Split(e.whole, "\n")
		if more := len(lines) - maxEntryLines; more > 0 && (isCrash(lines[0]) || strings.HasPrefix(lines[0], withheld)) {
			lines = append(lines[:maxEntryLines], fmt.Sprintf("[%d more lines]", more))
		} else if more > 0 {
			lines = lines[more:]
		}
		for _, line := range slices.Backward(lines) {
			if len(line) > maxLineBytes {
				line = strings.ToValidUTF8(line[:maxLineBytes], "") + "..."
			}
			if room -= len(line) + 1; room >= 0 {
				l.Lines = append(l.Lines, line)
			}
		}
	}
	slices.Reverse(l.Lines)
}
