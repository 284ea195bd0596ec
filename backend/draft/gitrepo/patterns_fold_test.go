package gitrepo

import "testing"

func TestAnyCaseTakesAnyFormOfAnAccent(t *testing.T) {
	forms := []string{"contrase\u00f1as", "contrasen\u0303as", "CONTRASE\u00d1AS", "CONTRASEN\u0303AS"}
	for _, pattern := range forms {
		p := ParseInAnyCase([]string{pattern + "/key"})
		for _, name := range forms {
			if !p.MayMatchBeneath(name) || !p.Match(name+"/key", false) {
				t.Errorf("%+q does not match %+q", pattern, name)
			}
		}
		if p.Match("contrasenas/key", false) {
			t.Errorf("%+q matches a name with no accent", pattern)
		}
	}
}
