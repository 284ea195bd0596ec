package packages

import (
	"archive/zip"
	"cmp"
	"context"
	"encoding/json"
	"encoding/xml"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

func goFiles(u user) []string { return []string{u.get("GOENV"), u.inConfig("go", "env")} }

func goURLs(ctx context.Context, u user) (urls []string) {
	var settings struct{ GOPROXY, GOSUMDB string }
	_ = json.Unmarshal([]byte(u.ask(ctx, "go", "env", "-json", "GOPROXY", "GOSUMDB")), &settings)
	entries := strings.FieldsFunc(settings.GOPROXY, func(r rune) bool { return r == ',' || r == '|' })
	// NAME, NAME+KEY or NAME+KEY URL.
	if words := strings.Fields(settings.GOSUMDB); len(words) > 0 {
		database, _, _ := strings.Cut(words[len(words)-1], "+")
		entries = append(entries, database)
	}
	for _, entry := range entries {
		if entry = strings.TrimSpace(entry); strings.Contains(entry, "://") {
			urls = append(urls, entry)
		} else if strings.ContainsAny(entry, ".:") {
			urls = append(urls, "https://"+entry)
		}
	}
	return urls
}

var registryKey = regexp.MustCompile(`^\x{feff}?\s*(@\S+:)?registry\s*$`)

func nodeFiles(u user) []string {
	return []string{u.get("NPM_CONFIG_USERCONFIG"), u.get("NPM_CONFIG_GLOBALCONFIG"), u.path("", ".npmrc")}
}

func nodeURLs(ctx context.Context, u user) []string {
	urls := u.values("YARN_", "COREPACK_", "NPM_CONFIG_", "npm_config_")
	// npm leaves out an address that holds a password.
	for line := range strings.Lines(string(u.read(cmp.Or(u.get("NPM_CONFIG_USERCONFIG"), u.path("", ".npmrc"))))) {
		if key, value, _ := strings.Cut(line, "="); registryKey.MatchString(key) {
			urls = append(urls, value)
		}
	}
	var settings map[string]any
	_ = json.Unmarshal([]byte(u.ask(ctx, "npm", "config", "list", "--json")), &settings)
	for key, value := range settings {
		if text, ok := value.(string); ok && registryKey.MatchString(key) {
			urls = append(urls, text)
		}
	}
	return urls
}

// askPip prints pip's indexes. Its default one keeps its files on a second host.
const askPip = `
from pip._internal.configuration import Configuration
from pip._internal.models.index import PyPI
config = Configuration(isolated=False)
config.load()
def get(name):
    for section in ":env:", "install", "global":
        try:
            return config.get_value(section + "." + name)
        except Exception:
            pass
    return ""
urls = (get("index-url") or PyPI.simple_url) + " " + get("extra-index-url")
print(urls, "https://" + PyPI.file_storage_domain if "//" + PyPI.netloc + "/" in urls else "")
`

func pythonFiles(u user) []string {
	return []string{u.inConfig("uv", "uv.toml"), u.get("PIP_CONFIG_FILE"), u.inConfig("pip", "pip.conf"), u.path("", ".pip", "pip.conf"), "/etc/pip.conf"}
}

func pythonURLs(ctx context.Context, u user) []string {
	var uv struct {
		IndexURL string   `toml:"index-url"`
		Extra    []string `toml:"extra-index-url"`
		Index    []struct{ URL string }
	}
	_ = toml.Unmarshal(u.read(u.inConfig("uv", "uv.toml")), &uv)
	urls := append(uv.Extra, uv.IndexURL) //nolint:gocritic // Nothing else uses that list.
	for _, index := range uv.Index {
		urls = append(urls, index.URL)
	}
	return slices.Concat(urls, u.values("PIP_", "UV_"), strings.Fields(u.ask(ctx, "python3", "-I", "-c", askPip)))
}

func rustFiles(u user) []string {
	return []string{u.path("CARGO_HOME", ".cargo", "config.toml"), u.path("CARGO_HOME", ".cargo", "config"), u.path("CARGO_HOME", ".cargo", "registry", "index")}
}

// rustURLs cannot ask Cargo for its default. Each index that it has used has a
// folder named HOST-HASH, which says where the downloads are.
func rustURLs(_ context.Context, u user) []string {
	urls, files := u.values("CARGO_REGISTRIES_"), rustFiles(u)
	for _, file := range files[:2] {
		var config struct {
			Source     map[string]struct{ Registry string }
			Registries map[string]struct{ Index string }
		}
		_ = toml.Unmarshal(u.read(file), &config)
		for _, source := range config.Source {
			urls = append(urls, source.Registry)
		}
		for _, registry := range config.Registries {
			urls = append(urls, registry.Index)
		}
	}
	used, _ := filepath.Glob(filepath.Join(files[2], "*-*", "config.json"))
	for _, file := range used {
		var index struct{ DL string }
		if name := filepath.Base(filepath.Dir(file)); json.Unmarshal(u.read(file), &index) == nil {
			urls = append(urls, "https://"+name[:strings.LastIndex(name, "-")], index.DL)
		}
	}
	return urls
}

func javaFiles(u user) []string {
	files := []string{u.path("", ".m2", "settings.xml")}
	if home := mavenHome(u); home != "" {
		files = append(files, filepath.Join(home, "conf", "settings.xml"))
	}
	return files
}

func mavenHome(u user) string {
	if program, err := filepath.EvalSymlinks(u.program("mvn")); err == nil && filepath.IsAbs(program) {
		return filepath.Dir(filepath.Dir(program))
	}
	return u.get("MAVEN_HOME")
}

func javaURLs(_ context.Context, u user) (urls []string) {
	mirrored := false
	for _, file := range javaFiles(u) {
		var settings struct {
			Mirrors []struct {
				URL     string `xml:"url"`
				Of      string `xml:"mirrorOf"`
				Blocked bool   `xml:"blocked"`
			} `xml:"mirrors>mirror"`
			Repositories []string `xml:"profiles>profile>repositories>repository>url"`
			Plugins      []string `xml:"profiles>profile>pluginRepositories>pluginRepository>url"`
		}
		_ = xml.Unmarshal(u.read(file), &settings)
		urls = slices.Concat(urls, settings.Repositories, settings.Plugins)
		for _, mirror := range settings.Mirrors {
			if !mirror.Blocked {
				urls = append(urls, mirror.URL)
				mirrored = mirrored || slices.Contains([]string{"*", "external:*", "central"}, strings.TrimSpace(mirror.Of))
			}
		}
	}
	if home := mavenHome(u); !mirrored && u.owns(home) {
		urls = append(urls, mavenDefaults(home)...)
	}
	return urls
}

// mavenDefaults reads the POM that every other inherits from.
func mavenDefaults(home string) (urls []string) {
	jars, _ := filepath.Glob(filepath.Join(home, "lib", "maven-model-builder*.jar"))
	for _, path := range jars {
		jar, err := zip.OpenReader(path)
		if err != nil {
			continue
		}
		var pom struct {
			URLs []string `xml:"repositories>repository>url"`
		}
		data, _ := fs.ReadFile(jar, "org/apache/maven/model/pom-4.0.0.xml")
		_, _ = jar.Close(), xml.Unmarshal(data, &pom)
		urls = append(urls, pom.URLs...)
	}
	return urls
}
