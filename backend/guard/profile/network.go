package profile

import (
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/guard/hostrule"
)

// packagesPreset stands in an allow list for the hosts of the user's package managers.
const packagesPreset = "packages"

var netModes = choice{
	what:    "network mode",
	words:   []string{NetNone, NetListed, NetAsk, NetPublic},
	aliases: map[string]string{"deny-all": NetNone, "allow-egress": NetPublic},
}

var toolchains = []string{"go", "java", "node", "python", "rust"}

// ParseNet reads a network mode: none, listed, ask or public.
func ParseNet(s string) (string, error) { return netModes.parse(s) }

// Toolchains returns those that an allow entry names, if it is packages or packages:TOOLCHAIN.
func Toolchains(entry string) []string {
	name, part, hasPart := strings.Cut(strings.ToLower(strings.TrimSpace(entry)), ":")
	switch {
	case name == packagesPreset && !hasPart:
		return slices.Clone(toolchains)
	case name == packagesPreset && slices.Contains(toolchains, part):
		return []string{part}
	}
	return nil
}

// ParseAllow reads a preset or HOST[:PORT], where HOST is a name, "*." and a
// name, or an address. It returns the entry's one spelling.
func ParseAllow(s string) (string, error) {
	text := strings.ToLower(strings.TrimSpace(s))
	if Toolchains(text) != nil {
		return text, nil
	}
	if _, rest, isURL := strings.Cut(text, "://"); isURL {
		host, _, _ := strings.Cut(rest, "/")
		return "", badValue("%s is a URL, not a host", quote(s)).Hintf("did you mean %s?", quote(host))
	}
	rule, err := hostrule.Parse(text)
	host, part, _ := strings.Cut(text, ":")
	switch {
	case err == nil && rule.Port == 0 && rule.Host != packagesPreset:
		return rule.Host, nil
	case err == nil:
		return rule.String(), nil
	case host == packagesPreset:
		return "", badValue("%s is not a preset", quote(s)).Hintf("after the colon, %s", suggest(part, toolchains))
	case host == "*":
		return "", badValue("%s names every host", quote(s)).Hintf("list hosts, or use the network mode public")
	}
	if _, err := hostrule.Parse(text[:max(strings.LastIndex(text, ":"), 0)]); err == nil {
		return "", badValue("%s has a bad port", quote(s)).Hintf("write a port from 1 to 65535")
	}
	return "", badValue("%s is not a host", quote(s)).Hintf("write HOST or HOST:PORT, such as example.com or *.example.com:443")
}

// admits reports whether a ceiling covers an allow entry.
func (p Profile) admits(entry string) bool {
	if Toolchains(entry) != nil {
		return p.Net == NetPublic || slices.Contains(p.Allow, entry) || slices.Contains(p.Allow, packagesPreset)
	}
	wanted, err := hostrule.Parse(entry)
	_, found := hostrule.Find(slices.DeleteFunc(slices.Clone(p.Allow), func(wide string) bool { return Toolchains(wide) != nil }), wanted)
	return err == nil && found
}

// WithoutPresetsBeyond returns p less the presets that a ceiling does not cover.
func (p Profile) WithoutPresetsBeyond(ceiling Profile) Profile {
	p.Allow = slices.DeleteFunc(slices.Clone(p.Allow), func(entry string) bool { return Toolchains(entry) != nil && !ceiling.admits(entry) })
	return p
}
