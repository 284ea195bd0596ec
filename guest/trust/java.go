package trust

import (
	"bytes"
	"crypto/sha1"
	"encoding/binary"
	"path"
	"strconv"
	"strings"
)

// The parts of a JKS file, which every Java reads, and with no password.
const (
	jksStart    = "\xfe\xed\xfe\xed\x00\x00\x00\x02"
	jksTrusted  = 2
	jksCertType = "\x00\x05X.509"
	// jksSalt is the customary password in UTF-16, and the format's own phrase.
	jksSalt = "\x00c\x00h\x00a\x00n\x00g\x00e\x00i\x00tMighty Aphrodite"
)

// certBag is the OID that precedes a certificate in a PKCS #12 file with no password, as Java 18 and later have.
const certBag = "\x06\x0a\x2a\x86\x48\x86\xf7\x0d\x01\x09\x16\x01"

// JavaStores returns patterns for the stores of a system, and of the Javas that env or some toolchains' folders have.
func JavaStores(env, toolchains []string) (patterns []string) {
	homes := []string{Getenv(env, "JAVA_HOME"), "/usr/lib/jvm/*", "/usr/lib64/jvm/*", "/usr/java/*"}
	for dir := range strings.SplitSeq(Getenv(env, "PATH"), ":") {
		homes = append(homes, path.Dir(dir))
	}
	for _, dir := range toolchains {
		homes = append(homes, dir, dir+"/lib/jvm", dir+"/java/*", dir+"/installs/java/*", dir+"/candidates/java/*")
	}
	for _, home := range homes {
		if path.IsAbs(home) {
			patterns = append(patterns, path.Join(home, "lib/security/cacerts"), path.Join(home, "jre/lib/security/cacerts"))
		}
	}
	return append(patterns, "/etc/ssl/certs/java/cacerts", "/etc/pki/java/cacerts")
}

// FromJava takes the certificates of a store, unless they are encrypted.
func FromJava(store []byte) (certs Certs) {
	mark, length := certBag, derLength
	if bytes.HasPrefix(store, []byte(jksStart)) {
		mark, length = jksCertType, jksLength
	}
	for {
		_, rest, found := bytes.Cut(store, []byte(mark))
		if !found {
			return certs
		}
		n, rest := length(rest)
		if store = rest; n > 0 && n <= len(rest) {
			certs, store = append(certs, rest[:n]), rest[n:]
		}
	}
}

func jksLength(b []byte) (n int, rest []byte) {
	if len(b) < 4 {
		return 0, nil
	}
	return int(binary.BigEndian.Uint32(b)), b[4:]
}

// derLength steps into an explicit tag and then an octet string, each with two bytes of length.
func derLength(b []byte) (n int, rest []byte) {
	if len(b) < 8 || string(b[:2]) != "\xa0\x82" || string(b[4:6]) != "\x04\x82" {
		return 0, b
	}
	return int(binary.BigEndian.Uint16(b[6:])), b[8:]
}

// JKS returns a store that trusts each.
func (c Certs) JKS() []byte {
	be := binary.BigEndian
	store := be.AppendUint32([]byte(jksStart), uint32(len(c)))
	for i, der := range c {
		alias := "root-" + strconv.Itoa(i)
		store = append(be.AppendUint16(be.AppendUint32(store, jksTrusted), uint16(len(alias))), alias...)
		store = append(be.AppendUint64(store, 0), jksCertType...) // It has no date.
		store = append(be.AppendUint32(store, uint32(len(der))), der...)
	}
	sum := sha1.Sum(append([]byte(jksSalt), store...))
	return append(store, sum[:]...)
}
