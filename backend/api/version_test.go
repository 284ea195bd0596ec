package api

import "testing"

func TestVersionsAreOrdered(t *testing.T) {
	rising := []string{
		"", "0.1.0-1", "0.1.0-dev.9.gff", "0.1.0-dev.10.gaa", "0.1.0-dev.10.gaa.dirty", "0.1.0-rc.1", "0.1.0", "0.1.1-dev.1.gaa", "v0.9.0", "0.10.0+build", "1.0.0",
	}
	for i, a := range rising {
		for j, b := range rising {
			if Supersedes(a, b) != (i > j) {
				t.Errorf("%q supersedes %q: %v", a, b, i <= j)
			}
		}
		for _, unordered := range []string{"dev", "c7ae455", "1234567", "c7ae455-dirty", "1.2", "1.2.3.4", "1.2.x", "1.2.3-", "1.2.3-a..b"} {
			if Supersedes(a, unordered) || Supersedes(unordered, a) {
				t.Errorf("%q and %q have an order", a, unordered)
			}
		}
	}
}
