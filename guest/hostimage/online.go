//go:build linux

package hostimage

import (
	"cmp"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// addressVars each name one registry or mirror, or several with spaces between.
var addressVars = []string{
	"PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL",
	"YARN_REGISTRY", "YARN_NPM_REGISTRY_SERVER", "COREPACK_NPM_REGISTRY",
}

// addOnlineSettings has package managers take what is cached without a word to
// anyone, since each connection may be a question, and fetch the rest from where the user's do.
func (f *finder) addOnlineSettings() {
	f.img.OnlineEnv = []string{
		"npm_config_prefer_offline=true", "npm_config_audit=false", "npm_config_update_notifier=false",
		"MAVEN_ARGS=--no-snapshot-updates", "PIP_DISABLE_PIP_VERSION_CHECK=1",
		"RUSTUP_AUTO_INSTALL=0", "MISE_OFFLINE=1", // their toolchains are read-only
	}
	set := func(name, value string) {
		if value != "" && !strings.ContainsAny(value, "\x00\r\n") {
			f.img.OnlineEnv = append(f.img.OnlineEnv, name+"="+value)
		}
	}
	set("GOPROXY", publicGoProxy(f.goSetting("GOPROXY")))
	if patterns := f.goSetting("GONOPROXY"); !strings.Contains(patterns, "@") {
		set("GONOPROXY", patterns)
	}
	for _, name := range addressVars {
		set(name, publicURLs(f.vars[name]))
	}
	if f.home != "" {
		f.addPipSettings()
		f.addUvSettings()
	}
}

func publicURLs(list string) string {
	var kept []string
	for word := range strings.FieldsSeq(list) {
		if address := publicURL(word); address != "" {
			kept = append(kept, address)
		}
	}
	return strings.Join(kept, " ")
}

// publicGoProxy ends the list at what it does not understand. Dropping that
// would send private modules' names to the next proxy, or to the default one.
func publicGoProxy(list string) (public string) {
	for list != "" {
		entry, separator, rest := list, "", ""
		if i := strings.IndexAny(list, ",|"); i >= 0 {
			entry, separator, rest = list[:i], list[i:i+1], list[i+1:]
		}
		if entry = strings.TrimSpace(entry); entry != "" && entry != "direct" && entry != "off" {
			if !strings.Contains(entry, "://") {
				entry = "https://" + entry
			}
			if entry = publicURL(entry); entry == "" {
				return public + "off"
			}
		}
		public, list = public+entry+separator, rest
	}
	return public
}

// addPipSettings writes a file, so that a virtualenv's own still overrides it.
func (f *finder) addPipSettings() {
	settings := map[string]string{}
	for _, file := range []string{"/etc/pip.conf", f.inHome(".pip/pip.conf"), join(f.configHome(), "pip/pip.conf"), absolute(f.vars["PIP_CONFIG_FILE"])} {
		readPipConf(f.text(file), settings)
	}
	var content string
	for _, key := range []string{"index-url", "extra-index-url", "trusted-host"} {
		value := cmp.Or(settings["[install]"+key], settings["[global]"+key])
		if key != "trusted-host" {
			value = publicURLs(value)
		} else if strings.Contains(value, "@") {
			continue
		}
		if value = strings.Join(strings.Fields(value), " "); value != "" {
			content += key + " = " + value + "\n"
		}
	}
	if content != "" {
		f.addFile(".config/pip/pip.conf", []byte("[global]\n"+content))
	}
}

// readPipConf keys each value by its section and name. An indented line continues the last.
func readPipConf(text string, settings map[string]string) {
	var section, key string
	for line := range strings.Lines(text) {
		switch bare := strings.TrimSpace(line); {
		case bare == "" || bare[0] == '#' || bare[0] == ';':
		case key != "" && (line[0] == ' ' || line[0] == '\t'):
			settings[key] += " " + bare
		case bare[0] == '[':
			section, key = bare, ""
		default:
			if i := strings.IndexAny(bare, "=:"); i >= 0 {
				key = section + strings.ReplaceAll(strings.ToLower(strings.TrimSpace(bare[:i])), "_", "-")
				settings[key] = bare[i+1:]
			}
		}
	}
}

func (f *finder) addUvSettings() {
	type index struct {
		Name     string `toml:"name,omitempty"`
		URL      string `toml:"url"`
		Default  bool   `toml:"default,omitempty"`
		Explicit bool   `toml:"explicit,omitempty"`
	}
	var config, public struct {
		IndexURL string  `toml:"index-url,omitempty"`
		Index    []index `toml:"index,omitempty"`
	}
	if !decodeTOML(cmp.Or(f.text(join(f.configHome(), "uv/uv.toml")), f.text("/etc/uv/uv.toml")), &config) {
		return
	}
	public.IndexURL = publicURL(config.IndexURL)
	for _, i := range config.Index {
		if i.URL = publicURL(i.URL); i.URL != "" {
			public.Index = append(public.Index, i)
		}
	}
	if content, err := toml.Marshal(public); err == nil && len(content) > 0 {
		f.addFile(".config/uv/uv.toml", content)
	}
}
