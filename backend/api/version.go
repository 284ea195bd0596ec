package api

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// Version is that of this build. The linker sets it.
var Version = "dev"

// LeavingHeader marks the refusal of a manager that has stepped aside. It did nothing, and the next one takes the request.
const LeavingHeader = "Draftbox-Leaving"

// Supersedes reports whether a program of one version should take the place of another's. Versions
// are ordered as semver. One that is not, such as "dev" or a hash, is neither newer nor older than any.
// Other is "" for a program that is too old to tell.
func Supersedes(version, other string) bool {
	ours, ok := parseVersion(version)
	if !ok || other == "" {
		return ok
	}
	theirs, ok := parseVersion(other)
	return ok && ours.compare(theirs) > 0
}

// DescribeVersion ends a sentence such as "the guest is", for a version that [Supersedes] takes.
func DescribeVersion(version string) string {
	if version == "" {
		return "of an earlier release"
	}
	return "version " + version
}

type semver struct {
	release [3]uint64
	// before is empty in the release itself.
	before []string
}

func parseVersion(text string) (v semver, ok bool) {
	text, _, _ = strings.Cut(strings.TrimPrefix(text, "v"), "+")
	release, before, early := strings.Cut(text, "-")
	if early {
		v.before = strings.Split(before, ".")
	}
	numbers := strings.Split(release, ".")
	if len(numbers) != len(v.release) || slices.Contains(v.before, "") {
		return v, false
	}
	for i, number := range numbers {
		var err error
		if v.release[i], err = strconv.ParseUint(number, 10, 64); err != nil {
			return v, false
		}
	}
	return v, true
}

func (v semver) compare(other semver) int {
	if order := slices.Compare(v.release[:], other.release[:]); order != 0 {
		return order
	}
	if len(v.before) == 0 || len(other.before) == 0 {
		return cmp.Compare(len(other.before), len(v.before))
	}
	return slices.CompareFunc(v.before, other.before, func(a, b string) int {
		x, aWord := strconv.ParseUint(a, 10, 64)
		y, bWord := strconv.ParseUint(b, 10, 64)
		switch {
		case aWord == nil && bWord == nil:
			return cmp.Compare(x, y)
		case aWord == nil:
			return -1
		case bWord == nil:
			return 1
		}
		return strings.Compare(a, b)
	})
}
