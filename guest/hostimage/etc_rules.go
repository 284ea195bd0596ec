//go:build linux

package hostimage

import (
	"bytes"
	"path"
	"slices"
	"strings"
)

// etcAllowed are the patterns that are copied, with all that lies beneath them.
var etcAllowed = []string{
	// The system.
	"alternatives", "ld.so.*", "ld-musl-*.path", "os-release", "lsb-release", "debian_version", "redhat-release",
	"fedora-release", "system-release", "arch-release", "alpine-release", "NIXOS",
	"localtime", "timezone", "zoneinfo", "locale.alias", "locale.conf",
	"protocols", "services", "rpc", "networks", "ethertypes", "host.conf", "gai.conf", "mime.types", "magic", "magic.mime",
	// Trust.
	"ssl/certs", "ssl/cert.pem", "ssl/ca-bundle.pem", "ssl/openssl.cnf", "ssl/openssl.d", "gnutls/config",
	"ca-certificates/extracted", "pki/ca-trust", "pki/java/cacerts", "pki/tls/cert.pem", "pki/tls/certs/ca-*",
	"pki/tls/openssl.cnf", "pki/tls/openssl.d", "crypto-policies",
	// Toolchains.
	"java", "java-*", "jvm", "m2.conf", "maven/m2.conf", "maven/logging", "maven/toolchains.xml",
	"python*", "perl", "php/*/cli", "php/*/mods-available", "R/Makeconf", "R/ldpaths", "clang", "gcc", "env.d/gcc",
	// Terminals, editors and documents.
	"shells", "inputrc", "terminfo", "vim", "vimrc", "virc", "nanorc", "manpath.config", "man_db.conf", "groff",
	"fonts", "xml", "sgml", "papersize", "ImageMagick-*",
}

// etcDenied are names that are left out at any depth.
var etcDenied = []string{
	"private", "*.key", "*.p12", "*.pfx", "*.jks", "*.keystore", "*.keytab", "*.password", "pip.conf", "CPAN",
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		ok, _ := path.Match(pattern, name)
		return ok
	})
}

// etcRule says whether a path relative to /etc is copied, or else whether it is
// a folder on the way to one that is.
func etcRule(rel string) (allowed, leads bool) {
	names := strings.Split(rel, "/")
	if slices.ContainsFunc(names, func(name string) bool { return matchesAny(etcDenied, name) }) {
		return false, false
	}
patterns:
	for _, pattern := range etcAllowed {
		depth := 0
		for part := range strings.SplitSeq(pattern, "/") {
			if depth == len(names) {
				leads = true
				continue patterns
			}
			if ok, _ := path.Match(part, names[depth]); !ok {
				continue patterns
			}
			depth++
		}
		return true, false
	}
	return false, leads
}

// publicContent returns a file without the passwords that its format may hold,
// or false if it is a private key.
func publicContent(name string, content []byte) ([]byte, bool) {
	if bytes.Contains(content, []byte("PRIVATE KEY-----")) || bytes.Contains(content, []byte("PRIVATE KEY BLOCK-----")) {
		return nil, false
	}
	if ext := path.Ext(name); ext != ".properties" && ext != ".cnf" && ext != ".ini" {
		return content, true
	}
	var kept []byte
	for line := range bytes.Lines(content) {
		key, _, assigns := bytes.Cut(line, []byte("="))
		if !assigns || !bytes.Contains(bytes.ToLower(key), []byte("password")) {
			kept = append(kept, line...)
		}
	}
	return kept, true
}

// The machine's own profile would reset PATH and run scripts that name its files.
const profile = `# The sandbox's PATH is already set, and login shells keep it.
if [ -n "${PS1-}" ]; then
	if [ -n "${BASH_VERSION-}" ]; then
		. /etc/bash.bashrc
	else
		PS1="$(uname -n)"':$PWD\$ '
	fi
fi
`

const bashrc = `case $- in *i*) ;; *) return ;; esac
shopt -s checkwinsize
PS1='\H:\w\$ '
`

var etcGenerated = map[string]string{
	"profile":       profile,
	"bash.bashrc":   bashrc,
	"bashrc":        bashrc, // the name on Fedora and NixOS
	"nsswitch.conf": "passwd: files\ngroup: files\nhosts: files dns\nnetworks: files\nprotocols: files\nservices: files\nrpc: files\n",
	"resolv.conf":   "nameserver " + Nameserver + "\nsearch .\n", // or a dot in the sandbox's name would lengthen other names
}
