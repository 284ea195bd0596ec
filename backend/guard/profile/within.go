package profile

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// Within returns an error that names all that p permits and ceiling does not.
// What cannot be compared counts as wider.
func (p Profile) Within(ceiling Profile) error {
	var w widenings
	w.walls(p, ceiling)
	w.secrets(p, ceiling)
	w.tools(p.Tools, ceiling.Tools)
	w.limits(p, ceiling)
	w.commands(p.rules(), ceiling.rules())
	w.cautions(p.rules(), ceiling.rules())
	if len(w) == 0 {
		return nil
	}
	return api.Errorf(api.CodeForbidden, "the profile %s is wider than the ceiling %s: %s", quote(p.Name), quote(ceiling.Name), strings.Join(w, "; ")).
		Hintf("use %s or a narrower profile, or ask a person for a token with a wider ceiling", quote(ceiling.Name))
}

type widenings []string

func (w *widenings) addf(format string, args ...any) { *w = append(*w, fmt.Sprintf(format, args...)) }

// atMost reports whether value is ceiling, or comes before it in order.
func atMost(order []string, value, ceiling string) bool {
	i := slices.Index(order, value)
	return value == ceiling || i >= 0 && i < slices.Index(order, ceiling)
}

func covered(entry string, by []string, covers func(wide, entry string) bool) bool {
	return slices.ContainsFunc(by, func(wide string) bool { return covers(wide, entry) })
}

func (w *widenings) walls(p, ceiling Profile) {
	if !atMost(netModes.words, p.Net, ceiling.Net) {
		w.addf("net is %s, not %s", p.Net, ceiling.Net)
	}
	// Even under a public ceiling, since a listed host may be a private one.
	for _, host := range p.Allow {
		if !ceiling.admits(host) {
			w.addf("allow has %s", host)
		}
	}
	if ceiling.ReadOnly && !p.ReadOnly {
		w.addf("the draft is not read-only")
	}
	if !atMost(filters.words, p.Seccomp, ceiling.Seccomp) {
		w.addf("seccomp is %s, not %s", p.Seccomp, ceiling.Seccomp)
	} else if !bytes.Equal(p.SeccompJSON, ceiling.SeccompJSON) {
		w.addf("seccomp is another custom filter")
	}
	for _, m := range p.Mounts {
		// The very same path, since one beneath it may be a link that leads out.
		if !slices.ContainsFunc(ceiling.Mounts, func(c Mount) bool { return c.Host == m.Host && (c.Writable || !m.Writable) }) {
			w.addf("mounts has %s", describeMount(m))
		}
	}
	for _, entry := range p.Env {
		if !strings.Contains(entry, "=") && !passes(ceiling.Env, entry) {
			w.addf("env passes %s through", entry)
		}
	}
	for _, policy := range ceiling.Policies {
		if !policy.among(p.Policies) {
			w.addf("policy lacks %s", policy.Path)
		}
	}
	for _, pattern := range ceiling.Hide {
		if !slices.Contains(p.Hide, pattern) {
			w.addf("hide lacks %s", quote(pattern))
		}
	}
}

func describeMount(m Mount) string {
	if m.Writable {
		return m.Host + " (rw)"
	}
	return m.Host + " (ro)"
}

// passes reports whether the entry of env that wins for name passes it through.
func passes(env []string, name string) bool {
	for _, entry := range slices.Backward(env) {
		if key, _, hasValue := strings.Cut(entry, "="); key == name {
			return !hasValue
		}
	}
	return false
}

func (w *widenings) limits(p, c Profile) {
	formatCPU := func(n float64) string { return strconv.FormatFloat(n, 'g', -1, 64) }
	limit(w, "cpu", cmp.Or(p.CPU, p.Cap.CPU), cmp.Or(c.CPU, c.Cap.CPU), formatCPU)
	limit(w, "mem", cmp.Or(p.Memory, p.Cap.Memory), cmp.Or(c.Memory, c.Cap.Memory), formatSize)
	limit(w, "disk", cmp.Or(p.Disk, p.Cap.Disk), cmp.Or(c.Disk, c.Cap.Disk), formatSize)
	limit(w, "pids", cmp.Or(p.Pids, p.Cap.Pids), cmp.Or(c.Pids, c.Cap.Pids), strconv.Itoa)
	limit(w, "timeout", p.Timeout, c.Timeout, time.Duration.String)
	limit(w, "lifetime", p.Lifetime, c.Lifetime, time.Duration.String)
	if c.Serial && !p.Serial {
		w.addf("serial is not set")
	}
}

func limit[T amount](w *widenings, key string, value, ceiling T, format func(T) string) {
	switch {
	case ceiling == 0:
	case value == 0:
		w.addf("%s is not set, and must be at most %s", key, format(ceiling))
	case value > ceiling:
		w.addf("%s is %s, above %s", key, format(value), format(ceiling))
	}
}

func (w *widenings) commands(c, ceiling Commands) {
	fallback, ceilingFallback := cmp.Or(c.Default, "allow"), cmp.Or(ceiling.Default, "allow")
	if !atMost([]string{"deny", "ask", "allow"}, fallback, ceilingFallback) {
		w.addf("commands.default is %s, not %s", fallback, ceilingFallback)
	}
	require := func(rules, by []string, format string) {
		for _, rule := range rules {
			if !covered(rule, by, ruleCovers) {
				w.addf(format, quote(rule))
			}
		}
	}
	require(ceiling.Deny, c.Deny, "commands.deny lacks %s")
	require(ceiling.Ask, slices.Concat(c.Ask, c.Deny), "commands.ask lacks %s")
	if ceilingFallback != "allow" {
		require(c.Allow, ceiling.Allow, "commands.allow has %s")
	}
	if ceilingFallback == "deny" {
		require(c.Ask, slices.Concat(ceiling.Allow, ceiling.Ask), "commands.ask has %s")
	}
}
