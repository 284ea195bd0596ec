//go:build linux

package harness

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"time"
)

// A TLSServer speaks HTTP/1.1 and HTTP/2 on the loopback, until the test ends.
type TLSServer struct {
	*httptest.Server
	// Port is in decimal, and CA is the server's own, in PEM.
	Port, CA string
	names    []string
}

// ServeTLS starts a server for some names and 127.0.0.1, and adds its CA to the
// world's SSL_CERT_FILE. Call it before the manager starts.
func (w *World) ServeTLS(handler http.Handler, names ...string) *TLSServer {
	w.t.Helper()
	s := w.ServeUntrustedTLS(handler, names...)
	file := filepath.Join(w.Dir, "roots.pem")
	others, _ := os.ReadFile(w.root + file)
	w.Write(file, string(others)+s.CA)
	w.Setenv("SSL_CERT_FILE", file)
	return s
}

// ServeUntrustedTLS is [World.ServeTLS] with a CA that nobody is told of.
func (w *World) ServeUntrustedTLS(handler http.Handler, names ...string) *TLSServer {
	w.t.Helper()
	issue := func(template, parent *x509.Certificate, signer *ecdsa.PrivateKey) (*x509.Certificate, *ecdsa.PrivateKey) {
		key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
		w.check(err)
		if parent == nil {
			parent, signer = template, key
		}
		template.NotBefore, template.NotAfter = time.Now().Add(-24*time.Hour), time.Now().Add(24*time.Hour)
		der, err := x509.CreateCertificate(rand.Reader, template, parent, key.Public(), signer)
		w.check(err)
		cert, err := x509.ParseCertificate(der)
		w.check(err)
		return cert, key
	}
	ca, caKey := issue(&x509.Certificate{
		Subject: pkix.Name{CommonName: "Test CA " + rand.Text()}, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}, nil, nil)
	leaf, key := issue(&x509.Certificate{
		Subject: pkix.Name{CommonName: "Test server"}, DNSNames: names, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	}, ca, caKey)

	server := httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog, server.EnableHTTP2 = log.New(io.Discard, "", 0), true
	server.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{leaf.Raw}, PrivateKey: key}}, NextProtos: []string{"h2", "http/1.1"}}
	server.StartTLS()
	w.t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return &TLSServer{
		Server: server, names: names, Port: strconv.Itoa(server.Listener.Addr().(*net.TCPAddr).Port),
		CA: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: ca.Raw})),
	}
}

// Host returns NAME:PORT, as `secret set --host` and URLs take it.
func (s *TLSServer) Host(name string) string { return net.JoinHostPort(name, s.Port) }

// AddHosts returns the flags that lead a sandbox to the server by each of its names.
func (s *TLSServer) AddHosts() (flags []string) {
	for _, name := range s.names {
		flags = append(flags, "--add-host", name+":127.0.0.1")
	}
	return flags
}
