// Package trust has a sandbox's programs accept its CA beside the usual roots.
// It makes files and variables, and mounts nothing.
package trust

import (
	"encoding/pem"
	"slices"
	"strings"
)

// Dir is where a sandbox has the files. It is no part of a snapshot or an image.
const Dir = "/run/draftbox/trust"

// The files.
const (
	// Extra has the CA without the usual roots.
	Extra     = Dir + "/ca.pem"
	Bundle    = Dir + "/bundle.pem"
	JavaStore = Dir + "/cacerts"
)

// The variables in which an image may name roots of its own.
const (
	BundleVar = "SSL_CERT_FILE"
	ExtraVar  = "NODE_EXTRA_CA_CERTS"
)

const javaVar = "JAVA_TOOL_OPTIONS"

// Bundles are where systems keep their roots.
var Bundles = []string{
	"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem", "/etc/ssl/certs/ca-bundle.crt",
}

// bundleVars are read by programs that take a file in place of the system's.
var bundleVars = []string{
	BundleVar, "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "REQUESTS_CA_BUNDLE", "PIP_CERT", "CARGO_HTTP_CAINFO",
	"AWS_CA_BUNDLE", "NIX_SSL_CERT_FILE", "DENO_CERT", "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH",
}

// Settings say what a sandbox's runs must be told. The zero value is for one with no CA.
type Settings struct {
	HasCA bool
	// TellJava is set unless each Java finds the CA in its own store. Java announces that variable at every start.
	TellJava bool
}

// Env returns the variables that a run's own may replace.
func (s Settings) Env() (env []string) {
	if !s.HasCA {
		return nil
	}
	for _, name := range bundleVars {
		env = append(env, name+"="+Bundle)
	}
	return append(env, ExtraVar+"="+Extra)
}

// WithJava adds to the options that env has for Java. Those that it had come last, and win.
func (s Settings) WithJava(env []string) []string {
	if !s.TellJava {
		return env
	}
	entry := strings.TrimSpace(javaVar + "=-Djavax.net.ssl.trustStore=" + JavaStore + " " + Getenv(env, javaVar))
	return append(slices.DeleteFunc(env, func(old string) bool { return strings.HasPrefix(old, javaVar+"=") }), entry)
}

// Getenv returns the last value that env gives a variable.
func Getenv(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// Certs are certificates in DER.
type Certs [][]byte

// FromPEM takes the certificates of a bundle, and nothing else.
func FromPEM(content []byte) (certs Certs) {
	for block, rest := pem.Decode(content); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == "CERTIFICATE" {
			certs = append(certs, block.Bytes)
		}
	}
	return certs
}

// PEM returns a bundle.
func (c Certs) PEM() (content []byte) {
	for _, der := range c {
		content = append(content, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})...)
	}
	return content
}
