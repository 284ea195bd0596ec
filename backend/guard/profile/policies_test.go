package profile

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
)

func TestPoliciesAddUp(t *testing.T) {
	dir := project(t, "{extends: shared/base.yaml, policy: [b.rego, shared/a.rego]}")
	a, b := write(t, dir, "shared/a.rego", "\ufeffa\r\n"), write(t, dir, "b.rego", "b")
	base, err := Library{}.File(write(t, dir, "shared/base.yaml", "policy: a.rego"))
	check(t, err)
	dev := named(t, "dev")
	for _, chosen := range []*Profile{nil, &dev} {
		p, err := Library{}.ForProject(dir, chosen, trust(t, Library{}, dir))
		check(t, err)
		equal(t, p.Policies, []Policy{{a, "a\n"}, {b, "b"}})
	}
	top, err := Library{}.File(filepath.Join(dir, ProjectFile))
	check(t, err)
	check(t, top.Within(base))
	wantError(t, base.Within(top), api.CodeForbidden, "policy lacks "+b)
}

func TestBadPolicies(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "big.rego", strings.Repeat("#", maxPolicySize+1))
	write(t, dir, "binary.rego", "a\n\xff")
	write(t, dir, "wrong.rego", "wrong")
	l := Library{CheckPolicy: func(p Policy) error { return errors.New("it says " + p.Source) }}
	for value, want := range map[string]string{
		"big.rego": "larger than 64 KiB", "binary.rego": "binary.rego:2 is not plain text", "absent.rego": "does not exist",
		"wrong.rego": "it says wrong", "{a: b}": "takes a list", "[" + strings.Repeat("a,", maxPolicies) + "a]": "more than 16 files",
	} {
		_, err := l.File(write(t, dir, "p.yaml", "\npolicy: "+value))
		wantError(t, err, api.CodeInvalidProfile, "p.yaml:2: policy", want)
	}
}
