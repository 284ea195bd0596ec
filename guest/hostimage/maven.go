//go:build linux

package hostimage

import (
	"cmp"
	"encoding/xml"
	"io"
	"slices"
	"strings"
)

// mavenrc is sourced by the mvn script, so it holds whatever MAVEN_OPTS a run sets.
const mavenrc = `# Use a cached artifact whichever repository or mirror it came from.
MAVEN_OPTS="-Daether.enhancedLocalRepository.trackingFilename=_draftbox.repositories ${MAVEN_OPTS-}"
# Maven reads MAVEN_ARGS only from 3.9 on.
case " ${MAVEN_ARGS-} " in *" --offline "*) set -- --offline "$@" ;; esac
case " ${MAVEN_ARGS-} " in *" --no-snapshot-updates "*) set -- --no-snapshot-updates "$@" ;; esac
`

const mavenrcHidden = `# The installation's settings are hidden, and Maven refuses an empty file.
set -- "$@" --global-settings "$HOME/.m2/settings.xml"
`

// mavenSettings is the part of a settings.xml that decides whether the cache is
// hit. Mirrors matter because version lists are stored under the mirror's id.
type mavenSettings struct {
	XMLName         xml.Name      `xml:"settings"`
	LocalRepository string        `xml:"localRepository,omitempty"`
	Mirrors         []mavenMirror `xml:"mirrors>mirror"`
}

type mavenMirror struct {
	ID       string `xml:"id"`
	MirrorOf string `xml:"mirrorOf"`
	URL      string `xml:"url"`
	Blocked  string `xml:"blocked,omitempty"`
}

// parseMaven returns no settings for a malformed file.
func parseMaven(text string) mavenSettings {
	var s mavenSettings
	if text == "" {
		return s
	}
	decoder := xml.NewDecoder(strings.NewReader(strings.ToValidUTF8(withoutComments(text), "?")))
	// The values that matter are ASCII in every encoding that people declare.
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	if decoder.Decode(&s) != nil {
		return mavenSettings{}
	}
	return s
}

// withoutComments spares the decoder nine tenths of a stock settings.xml.
func withoutComments(text string) string {
	var kept strings.Builder
	for text != "" {
		before, rest, _ := strings.Cut(text, "<!--")
		kept.WriteString(before)
		_, text, _ = strings.Cut(rest, "-->")
	}
	return kept.String()
}

// publicMavenSettings returns a settings.xml with only the mirrors, free of
// credentials. Of two with one id, the first wins.
func publicMavenSettings(mirrors []mavenMirror) []byte {
	var s mavenSettings
	for _, m := range mirrors {
		m.ID, m.URL = strings.TrimSpace(m.ID), publicURL(m.URL)
		repeated := slices.ContainsFunc(s.Mirrors, func(old mavenMirror) bool { return old.ID == m.ID })
		if m.URL != "" && !repeated {
			s.Mirrors = append(s.Mirrors, m)
		}
	}
	content, _ := xml.MarshalIndent(s, "", "  ") // strings always encode
	return append(content, '\n')
}

// hideInMaven covers an installation's settings, unless they are as harmless as
// the stock file: Maven needs help to start without them.
func (f *finder) hideInMaven(home string) {
	file := f.file(home + "/conf/settings.xml")
	if file == "" || slices.Contains(f.mavens, file) {
		return
	}
	f.mavens = append(f.mavens, file)
	text := withoutComments(f.text(file))
	private := func(tag string) bool { return strings.Contains(text, "</"+tag+">") }
	if !private("settings") || slices.ContainsFunc([]string{"server", "proxy", "profile"}, private) || holdsCredentials(text) {
		f.secrets = append(f.secrets, file)
	}
}

func (f *finder) addMavenSettings() {
	hidden := slices.ContainsFunc(f.mavens, func(file string) bool { return slices.Contains(f.secrets, file) && f.bound(file) })
	if f.mavens == nil && f.folder(f.inHome(".m2")) == "" {
		return
	}
	global := "/etc/maven/settings.xml"
	if f.mavens != nil {
		global = f.mavens[0]
	}
	user, base := parseMaven(f.text(f.inHome(".m2/settings.xml"))), parseMaven(f.text(global))

	standard := f.inHome(".m2/repository")
	source := cmp.Or(f.expandHome(strings.TrimSpace(cmp.Or(user.LocalRepository, base.LocalRepository))), standard)
	if !f.has(source, "settings.xml") && !f.has(source, "settings-security.xml") {
		f.addCache("maven", source, standard)
	}
	script := mavenrc
	if hidden {
		script += mavenrcHidden
	}
	f.addFile(".mavenrc", []byte(script))
	f.addFile(".m2/settings.xml", publicMavenSettings(append(user.Mirrors, base.Mirrors...)))
}
