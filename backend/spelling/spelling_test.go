package spelling

import "testing"

func TestNearest(t *testing.T) {
	known := []string{"run", "runs", "rm", "mem", "name", "timeout"}
	for word, want := range map[string]string{"rnu": "run", "memory": "mem", "TIMEOUT": "timeout", "time": "timeout", "frob": "", "x": ""} {
		if got := Nearest(word, known); got != want {
			t.Errorf("%q: got %q, want %q", word, got, want)
		}
	}
}
