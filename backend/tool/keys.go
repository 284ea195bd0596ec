package tool

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"strconv"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/hostrule"
	"github.com/draftbox-dev/draftbox/backend/guard/mask"
)

// maxSpellings bounds what is remembered of a secret whose command gives a new value each time.
const maxSpellings = 1024

// stamp changes when one of the server's secrets is replaced, is removed or expires.
func (s *server) stamp() (stamp string) {
	for _, name := range s.secretNames() {
		info, _ := s.registry.parts.Vault.Lookup(name)
		stamp += fmt.Sprintln(info.CreatedAt.UnixNano())
	}
	return stamp
}

// keys returns the values of the server's secrets by name, and all that is to be masked from now on.
func (s *server) keys(ctx context.Context) (map[string]string, mask.Known, error) {
	values := map[string]string{}
	for _, name := range s.secretNames() {
		value, err := s.key(ctx, name)
		if err != nil {
			return nil, nil, err
		}
		values[name] = value
		s.registry.parts.Used(s.name, name)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.known) > maxSpellings {
		s.known = nil
	}
	for _, value := range values {
		s.known = s.known.With(value)
	}
	return values, s.known, nil
}

func (s *server) key(ctx context.Context, name string) (string, error) {
	vault := s.registry.parts.Vault
	info, err := vault.Lookup(name)
	switch {
	case err != nil:
		return "", err
	case info.Source == api.SecretSignedIn:
		return "", invalid("the secret %s is a sign-in, which is only for its coding agent", name).Hintf("Give the server a key of its own.")
	case s.URL == "" || len(info.Hosts) == 0:
		return vault.Value(ctx, name)
	}
	u, err := url.Parse(s.URL)
	if err != nil {
		return "", err
	}
	host, err := hostrule.Normalise(u.Hostname())
	if err != nil {
		return "", err
	}
	port, err := strconv.ParseUint(cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme]), 10, 16)
	if err != nil {
		return "", err
	}
	return vault.ValueFor(ctx, name, host, uint16(port))
}

// coverJSON masks each string of valid JSON, however it is escaped. It fails where a key stands outside a string.
func coverJSON(known mask.Known, data []byte) (covered []byte, ok bool) {
	if len(known) == 0 {
		return data, true
	}
	for len(data) > 0 {
		start := bytes.IndexByte(data, '"')
		if start < 0 {
			start = len(data)
		}
		if between := string(data[:start]); known.Cover(between) != between {
			return nil, false
		}
		if covered = append(covered, data[:start]...); start == len(data) {
			break
		}
		end := start + 1
		for ; data[end] != '"'; end++ {
			if data[end] == '\\' {
				end++
			}
		}
		literal := data[start : end+1]
		var text string
		if json.Unmarshal(literal, &text) != nil {
			return nil, false
		}
		if hidden := known.Cover(text); hidden != text {
			literal, _ = json.Marshal(hidden)
		}
		covered, data = append(covered, literal...), data[end+1:]
	}
	return covered, true
}
