package profile

import (
	"path/filepath"
	"strings"
)

// document is what one file says. Making one reads no other file.
type document struct {
	report
	own         Profile // Zero where the file is silent.
	filesystem  string  // Apart from own, as ReadOnly cannot be "not set".
	serial      string  // Likewise.
	extends     string
	seccompFile string
	policyFiles []policyFile
	keys        []field // The keys that it sets, those of commands included.
}

var (
	drivers     = choice{what: "driver", words: []string{"bwrap"}, aliases: map[string]string{"bubblewrap": "bwrap"}}
	decisions   = choice{what: "decision", words: []string{"allow", "ask", "deny"}}
	switches    = choice{what: "yes or no", words: []string{"true", "false"}, aliases: map[string]string{"yes": "true", "on": "true", "no": "false", "off": "false"}}
	filesystems = choice{
		what:    "file system mode",
		words:   []string{"read-only", "relaxed"},
		aliases: map[string]string{"writable": "relaxed", "read-write": "relaxed"},
	}
	networks = choice{what: netModes.what, words: append([]string{"deny-all", "allow-egress"}, netModes.words...), aliases: netModes.aliases}
	filters  = choice{
		what:  "syscall filter or a .json file",
		words: []string{SeccompMinimal, SeccompDefault, SeccompDevelopment},
		aliases: map[string]string{
			"python": SeccompDefault, "node": SeccompDefault, "go": SeccompDefault, "rust": SeccompDefault, "java": SeccompDefault,
		},
	}
	intents = []string{"test", "build", "format", "lint", "bench"}
)

func parseDocument(path string, data []byte) *document {
	d := &document{report: report{path: path}}
	r, p := &d.report, &d.own
	root := parseTree(data, r)
	d.walk(field{node: root}, d.noting(handlers{
		"name":        into(r, &p.Name, parseLabel),
		"description": into(r, &p.Description, parseLabel),
		"extends":     into(r, &d.extends, parseExtends),
		"driver":      func(f field) { scalar(r, f, drivers.parse) },
		"image":       into(r, &p.Image, parseImage),
		"machine":     into(r, &p.Machine, parseMachine),
		"cpu":         into(r, &p.CPU, ParseCPU),
		"mem":         into(r, &p.Memory, parseMemory),
		"disk":        into(r, &p.Disk, parseDisk),
		"pids":        into(r, &p.Pids, parsePids),
		"timeout":     into(r, &p.Timeout, ParseDuration),
		"lifetime":    into(r, &p.Lifetime, ParseDuration),
		"serial":      d.setSerial,
		"net":         func(f field) { d.net(f, netModes) },
		"allow":       intoList(r, &p.Allow, ParseAllow),
		"hide":        intoList(r, &p.Hide, parseHide),
		"mounts":      d.mounts,
		"seccomp":     d.seccomp,
		"caps":        d.caps,
		"env":         d.env,
		"secrets":     intoList(r, &p.Secrets, parseSecret),
		"entrypoint":  d.entrypoint,
		"security":    d.security,
		"commands":    d.commands,
		"tools":       d.tools,
		"policy":      d.policies,
		"intents":     d.intents,

		"setup":         d.setup,
		"setup_inputs":  intoList(r, &p.Setup.Inputs, parseSetupInput),
		"setup_timeout": into(r, &p.Setup.Timeout, ParseDuration),
	}))
	return d
}

// noting makes the handlers record each key that they meet.
func (d *document) noting(known handlers) handlers {
	for key, handle := range known {
		known[key] = func(f field) {
			d.keys = append(d.keys, f)
			handle(f)
		}
	}
	return known
}

// lineOf returns the line of the first of these keys that the file sets.
func (d *document) lineOf(names ...string) int {
	for _, f := range d.keys {
		for _, name := range names {
			if f.name == name {
				return f.keyLine
			}
		}
	}
	return 1
}

func (d *document) hostPath(p string) (string, error) { return hostPath(p, filepath.Dir(d.path)) }

// isFile tells a path from a name.
func isFile(s string, extensions ...string) bool {
	for _, ext := range extensions {
		if strings.EqualFold(filepath.Ext(s), ext) {
			return true
		}
	}
	return strings.ContainsAny(s, `/\`)
}

func parseExtends(s string) (string, error) {
	if s = strings.TrimSpace(s); s == "" {
		return "", badValue("it names nothing").Hintf("write a profile's name or a file, such as standard or ./base.yaml")
	}
	return s, nil
}

func parseImage(s string) (string, error) {
	if s = strings.TrimSpace(s); s == "" || strings.ContainsFunc(s, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", badValue("it is not an image's name").Hintf("write host, or a name such as debian:13")
	}
	return s, nil
}

func parseMachine(s string) (string, error) {
	s = strings.ToLower(strings.TrimSpace(s))
	if s == "" || len(s) > 30 || strings.Trim(s, "-") != s || strings.Trim(s, "abcdefghijklmnopqrstuvwxyz0123456789-") != "" {
		return "", badValue("it is not a machine's name").Hintf("write one that `draftbox machine ls` shows, such as lima")
	}
	return s, nil
}

func (d *document) setSerial(f field) {
	d.serial = scalar(&d.report, f, switches.parse)
	d.own.Serial = d.serial == "true"
}

func (d *document) security(f field) {
	d.walk(f, handlers{
		"network":    func(f field) { d.net(f, networks) },
		"filesystem": into(&d.report, &d.filesystem, filesystems.parse),
		"syscalls":   d.seccomp,
	})
}

func (d *document) net(f field, modes choice) {
	mode := scalar(&d.report, f, modes.parse)
	if mode != "" && d.own.Net != "" && mode != d.own.Net {
		d.addf(f.line, "net and security.network contradict each other (%s and %s); keep one of them", d.own.Net, mode)
	}
	d.own.Net = mode
}

func (d *document) seccomp(f field) {
	var filter, file string
	if text := strings.TrimSpace(f.text); isFile(text, ".json") {
		filter, file = SeccompCustom, scalar(&d.report, f, d.hostPath)
	} else {
		filter = scalar(&d.report, f, filters.parse)
	}
	if filter != "" && d.own.Seccomp != "" && (filter != d.own.Seccomp || file != d.seccompFile) {
		d.addf(f.line, "seccomp and security.syscalls contradict each other (%s and %s); keep one of them", d.own.Seccomp, filter)
	}
	d.own.Seccomp, d.seccompFile = filter, file
}

func (d *document) caps(f field) {
	if len(d.elements(f)) > 0 {
		d.addf(f.keyLine, "caps: a sandbox never gets a capability; write caps: [] or leave it out")
	}
}

func (d *document) mounts(f field) {
	seen := map[string]int{}
	for _, item := range d.elements(f) {
		if m := d.mount(item); m.Guest != "" && d.once(seen, m.Guest, item.line) {
			d.own.Mounts = append(d.own.Mounts, m)
		}
	}
}

func (d *document) mount(f field) Mount {
	r := &d.report
	if f.kind != kindMap {
		return scalar(r, f, func(spec string) (Mount, error) { return ParseMount(spec, filepath.Dir(d.path)) })
	}
	var m Mount
	var hasHost, hasGuest bool
	d.walk(f, handlers{
		"host":  func(f field) { m.Host, hasHost = scalar(r, f, d.hostPath), true },
		"guest": func(f field) { m.Guest, hasGuest = scalar(r, f, guestPath), true },
		"mode":  func(f field) { m.Writable = scalar(r, f, mountModes.parse) == "rw" },
	})
	if !hasHost || !hasGuest {
		d.addf(f.line, "mounts: a mount needs both host and guest; write {host: ./data, guest: /data}")
	}
	return m
}

func (d *document) env(f field) {
	if f.kind != kindMap {
		intoList(&d.report, &d.own.Env, parseEnv)(f)
		return
	}
	seen := map[string]int{}
	for _, p := range f.pairs {
		if err := checkEnvName(p.key); err != nil {
			d.add(p.line, f.name, err)
			continue
		}
		entry := p.key
		if p.value.kind != kindNull {
			entry = scalar(&d.report, field{node: p.value, name: join(f.name, p.key)}, func(value string) (string, error) {
				return parseEnv(p.key + "=" + value)
			})
		}
		if d.once(seen, join(f.name, p.key), p.line) {
			d.own.Env = append(d.own.Env, entry)
		}
	}
}

func (d *document) entrypoint(f field) {
	// Not nil, so that an empty list clears the one that it extends.
	d.own.Entrypoint = []string{}
	before := len(d.problems)
	intoList(&d.report, &d.own.Entrypoint, parseArgument)(f)
	if len(d.problems) == before && len(d.own.Entrypoint) > 0 && d.own.Entrypoint[0] == "" {
		d.addf(f.line, "entrypoint: the program is empty; start the list with its name")
	}
}

func (d *document) intents(f field) {
	d.own.Intents = map[string]string{}
	known := handlers{}
	for _, name := range intents {
		known[name] = func(f field) { d.own.Intents[name] = scalar(&d.report, f, parseIntent) }
	}
	d.walk(f, known)
}
