package profile

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"slices"
	"strings"
)

// maxExtends bounds how many files a profile may extend, one through another.
const maxExtends = 8

// loader follows one trusted file through all that it pulls in.
type loader struct {
	library Library
	chain   []*document // The first extends the second, and so on.
	pulled  []byte      // The hashes of the other files read, in order.
}

// resolve returns the profile that d makes, and a hash of every other file that
// went into it. Both come from one reading, so they cannot disagree.
func (l Library) resolve(d *document, fallbackName string) (Profile, string, error) {
	ld := loader{library: l}
	p := ld.follow(d)
	if err := invalid(ld.chain...); err != nil {
		return Profile{}, "", err
	}
	p.Name = cmp.Or(p.Name, fallbackName)
	return p, hash(ld.pulled), nil
}

func hash(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

func (ld *loader) read(path string) ([]byte, error) {
	data, err := readFile(path)
	ld.pulled = append(ld.pulled, hash(data)...)
	return data, err
}

func (ld *loader) follow(d *document) Profile {
	ld.chain = append(ld.chain, d)
	if d.seccompFile != "" {
		var err error
		if d.own.SeccompJSON, err = ld.filter(d.seccompFile); err != nil {
			d.add(d.lineOf("seccomp", "security"), "seccomp", err)
		}
	}
	for _, file := range d.policyFiles {
		policy, err := ld.policy(file.path)
		if err != nil {
			d.add(file.line, "policy", err)
		}
		d.own.Policies = append(d.own.Policies, policy)
	}
	base, err := ld.base(d)
	if err != nil {
		d.add(d.lineOf("extends"), "extends", err)
	}
	return d.extend(base)
}

// base returns the profile that d extends.
func (ld *loader) base(d *document) (Profile, error) {
	name := cmp.Or(d.extends, Default)
	if p, ok := builtIn(name); ok {
		return p, nil
	}
	locate := ld.library.find
	if isFile(name, extensions...) {
		locate = d.hostPath
	}
	path, err := locate(name)
	if err != nil {
		return Profile{}, err
	}
	if i := slices.IndexFunc(ld.chain, func(d *document) bool { return d.path == path }); i >= 0 {
		var cycle []string
		for _, d := range ld.chain[i:] {
			cycle = append(cycle, d.path)
		}
		return Profile{}, badValue("the files form a cycle: %s -> %s", strings.Join(cycle, " -> "), path).Hintf("let one of them extend a built-in profile")
	}
	if len(ld.chain) > maxExtends {
		return Profile{}, badValue("the chain is more than %d files deep", maxExtends).Hintf("merge some of them")
	}
	data, err := ld.read(path)
	if err != nil {
		return Profile{}, err
	}
	return ld.follow(parseDocument(path, data)), nil
}

// filter reads a Docker-format syscall filter. The guest judges its rules.
func (ld *loader) filter(path string) ([]byte, error) {
	data, err := ld.read(path)
	if err != nil {
		return nil, err
	}
	text, badLine := decodeText(data)
	var head struct {
		DefaultAction string `json:"defaultAction"`
	}
	err = json.Unmarshal([]byte(text), &head)
	if e, ok := errors.AsType[*json.SyntaxError](err); ok {
		badLine = cmp.Or(badLine, 1+strings.Count(text[:max(0, e.Offset-1)], "\n"))
		return nil, badValue("%s:%d is not valid JSON", path, badLine).Hintf("use a seccomp file in Docker's format")
	}
	if err != nil || head.DefaultAction == "" {
		return nil, badValue("%s has no defaultAction", path).Hintf(`use a seccomp file in Docker's format, with "defaultAction": "SCMP_ACT_ERRNO"`)
	}
	return []byte(text), nil
}
