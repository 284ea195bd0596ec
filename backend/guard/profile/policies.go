package profile

import (
	"path/filepath"
	"slices"
)

const (
	maxPolicySize = 64 << 10
	maxPolicies   = 16
)

// Policy is a Rego file. A sandbox's config holds its JSON, which is so part of the database's format.
type Policy struct {
	Path   string `json:"path"`
	Source string `json:"source"`
}

// policies takes one file, or a list of them.
func (d *document) policies(f field) {
	items := []field{f}
	if f.kind != kindScalar {
		items = d.elements(f)
	}
	if len(items) > maxPolicies {
		d.addf(f.keyLine, "policy: there are more than %d files; merge some of them", maxPolicies)
		return
	}
	for _, item := range items {
		if path := scalar(&d.report, item, d.hostPath); path != "" {
			d.policyFiles = append(d.policyFiles, policyFile{path, item.line})
		}
	}
}

type policyFile struct {
	path string
	line int
}

func (ld *loader) policy(path string) (Policy, error) {
	data, err := ld.read(path)
	if err != nil {
		return Policy{}, err
	}
	if len(data) > maxPolicySize {
		return Policy{}, badValue("%s is larger than %d KiB", path, maxPolicySize>>10).Hintf("split it into several files")
	}
	text, badLine := decodeText(data)
	if badLine != 0 {
		return Policy{}, badValue("%s:%d is not plain text", path, badLine).Hintf("save it as UTF-8")
	}
	p := Policy{path, text}
	if check := ld.library.CheckPolicy; check != nil {
		if err := check(p); err != nil {
			return Policy{}, badValue("%v", err).Hintf("correct %s", filepath.Base(path))
		}
	}
	return p, nil
}

func (p Policy) among(others []Policy) bool {
	return slices.ContainsFunc(others, func(other Policy) bool { return other.Source == p.Source })
}

// addPolicies can only narrow, since each policy is judged by itself.
func addPolicies(base, more []Policy) []Policy {
	for _, p := range more {
		if !p.among(base) {
			base = append(base, p)
		}
	}
	return base
}
