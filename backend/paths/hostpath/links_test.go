package hostpath

import "testing"

func TestMayLeadOut(t *testing.T) {
	for target, want := range map[string]bool{"a/b": false, "./../a": false, "../../a": true, "/etc": true, "a/../b": true} {
		if got := MayLeadOut(target, 1); got != want {
			t.Errorf("%s: got %v, want %v", target, got, want)
		}
	}
}
