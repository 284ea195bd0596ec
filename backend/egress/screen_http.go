package egress

import (
	"bytes"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"
)

var (
	// likeRequest matches what a lenient server might take for a request.
	likeRequest = regexp.MustCompile(`(?i)[\s\v]HTTP/|^\s*GET\s+\S+://`)
	requestForm = regexp.MustCompile(`^(\S+) (\S.*) HTTP/1\.([01])$`)
)

// requestLine passes a line on as it comes, so that no other protocol is held
// up. A server cannot act on it before its end, which is left to the caller.
func (s screen) requestLine() (_ string, isHTTP bool, _ error) {
	var line []byte
	for inMethod := true; len(line) < maxHead; {
		next, err := s.in.Peek(1)
		if err != nil {
			return "", false, err
		}
		c := next[0]
		blank := c == ' ' || '\t' <= c && c <= '\r'
		switch {
		case c == '\n' && len(bytes.TrimSpace(line)) == 0:
			// Servers skip empty lines.
			line, inMethod = line[:0], true
		case c == '\n' && !likeRequest.Match(line):
			return "", false, nil
		case c == '\n':
			_, _ = s.in.Discard(1)
			text, ended := strings.CutSuffix(string(line), "\r")
			if !ended {
				err = s.out.WriteByte('\r')
			}
			return text, true, err
		case inMethod && !blank && !httpguts.IsTokenRune(rune(c)):
			return "", false, nil
		default:
			line, inMethod = append(line, c), inMethod && (!blank || len(line) == 0 || line[len(line)-1] <= ' ')
		}
		if err := s.pass(1); err != nil {
			return "", false, err
		}
	}
	if !bytes.ContainsAny(line, " \t") {
		return "", false, nil
	}
	return "", false, malformed("an HTTP request")
}

// request checks the rest of one, and reports whether another protocol may follow it.
func (s screen) request(line string) (mayChange bool, _ error) {
	parts := requestForm.FindStringSubmatch(line)
	if parts == nil || strings.Contains(line, "\r") {
		return false, malformed("an HTTP request")
	}
	method, target, isOld := parts[1], parts[2], parts[3] == "0"
	if err := s.checkTarget(method, target); err != nil {
		return false, err
	}
	head, fields, err := s.fields()
	if err != nil {
		return false, err
	}
	// Where a body's end is in doubt, a second request could hide in it.
	var length uint64
	lengths, codings := fields["Content-Length"], fields["Transfer-Encoding"]
	if len(lengths) > 0 {
		length, err = strconv.ParseUint(lengths[0], 10, 63)
	}
	if err != nil || len(lengths)+len(codings) > 1 || len(codings) > 0 && (isOld || !strings.EqualFold(codings[0], "chunked")) {
		return false, malformed("an HTTP request")
	}
	if _, err = s.out.WriteString("\n" + head); err == nil && len(codings) > 0 {
		err = s.chunks()
	} else if err == nil {
		err = s.pass(int64(length))
	}
	return method == http.MethodConnect || fields.Get("Upgrade") != "", err
}

func (s screen) checkTarget(method, target string) error {
	switch {
	case strings.EqualFold(method, http.MethodConnect):
		return s.check("CONNECT request", target)
	case target == "*" || target[0] == '/':
		return nil
	}
	u, err := url.Parse(target)
	if err != nil || u.User != nil {
		return malformed("an HTTP request")
	}
	return s.check("HTTP request", u.Host)
}

// fields holds back headers or trailers, and returns them with line ends that all servers agree on.
func (s screen) fields() (string, http.Header, error) {
	var head strings.Builder
	for fields := (http.Header{}); ; {
		line, err := s.line(maxHead - head.Len())
		if head.WriteString(line + "\r\n"); err != nil || line == "" {
			return head.String(), fields, err
		}
		name, value, found := strings.Cut(line, ":")
		if !found || !httpguts.ValidHeaderFieldName(name) {
			return "", nil, malformed("an HTTP request")
		}
		if value = strings.Trim(value, " \t"); strings.EqualFold(name, "Host") && value != "" {
			if err := s.check("Host header", value); err != nil {
				return "", nil, err
			}
		}
		fields.Add(name, value)
	}
}

// line holds one back, and returns it without its end.
func (s screen) line(limit int) (string, error) {
	for line := []byte(nil); len(line) < limit; {
		c, err := s.in.ReadByte()
		if err != nil {
			return "", err
		}
		if c != '\n' {
			line = append(line, c)
		} else if line = bytes.TrimSuffix(line, []byte("\r")); bytes.ContainsAny(line, "\r\x00") {
			break
		} else {
			return string(line), nil
		}
	}
	return "", malformed("an HTTP request")
}

func (s screen) chunks() error {
	for {
		line, err := s.line(4096)
		if err != nil {
			return err
		}
		digits, _, _ := strings.Cut(line, ";")
		size, err := strconv.ParseUint(strings.TrimRight(digits, " \t"), 16, 63)
		if err != nil {
			return malformed("an HTTP body")
		}
		// A failure to write shows at the next read.
		_, _ = s.out.WriteString(line + "\r\n")
		if size == 0 {
			trailers, _, err := s.fields()
			if err == nil {
				_, err = s.out.WriteString(trailers)
			}
			return err
		}
		if err := s.pass(int64(size)); err != nil {
			return err
		}
		if line, err = s.line(2); err != nil {
			return err
		} else if line != "" {
			return malformed("an HTTP body")
		}
		_, _ = s.out.WriteString("\r\n")
	}
}
