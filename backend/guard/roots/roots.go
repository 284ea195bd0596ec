// Package roots reads the certificates that the user trusts beyond the system's.
package roots

import (
	"bytes"
	"crypto/x509"
	"errors"
	"io"
	"os"
)

// Var names a file of further roots. Go by itself reads it only on some systems.
const Var = "SSL_CERT_FILE"

const maxSize = 16 << 20

// Read returns the system's roots with those of a PEM file. An error does not name the file.
func Read(file string) (*x509.CertPool, error) {
	info, err := os.Stat(file)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("it is not a file")
	}
	f, err := os.Open(file)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer f.Close()
	content, _ := io.ReadAll(io.LimitReader(f, maxSize))
	pool, err := x509.SystemCertPool()
	if err != nil {
		pool = x509.NewCertPool()
	}
	if !pool.AppendCertsFromPEM(bytes.TrimPrefix(content, []byte("\ufeff"))) {
		return nil, errors.New("it holds no certificate")
	}
	return pool, nil
}
