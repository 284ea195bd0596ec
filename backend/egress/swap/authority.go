package swap

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/draftbox-dev/draftbox/backend/guard/hostrule"
)

const (
	// clockLag is how far behind a machine's clock may be.
	clockLag = 7 * 24 * time.Hour
	leafLife = 30 * 24 * time.Hour
	caYears  = 10
)

// Authority is the CA of one sandbox. Its keys follow from a seed and the
// sandbox's id, so they are stored nowhere and outlast a manager.
type Authority struct {
	name         x509.Certificate
	key, leafKey *ecdsa.PrivateKey
}

func newAuthority(seed []byte, sandbox string) (_ *Authority, err error) {
	a := new(Authority)
	if a.key, err = deriveKey(seed, "ca "+sandbox); err != nil {
		return nil, err
	}
	if a.leafKey, err = deriveKey(seed, "leaf "+sandbox); err != nil {
		return nil, err
	}
	public, err := a.key.PublicKey.Bytes()
	sum := sha256.Sum256(public)
	a.name = x509.Certificate{Subject: pkix.Name{CommonName: "Draftbox CA " + sandbox}, SubjectKeyId: sum[:20]}
	return a, err
}

func deriveKey(seed []byte, label string) (*ecdsa.PrivateKey, error) {
	raw, err := hkdf.Key(sha256.New, seed, nil, "draftbox swap 1 "+label, 32)
	if err != nil {
		return nil, err
	}
	return ecdsa.ParseRawPrivateKey(elliptic.P256(), raw)
}

// Certificate returns, in PEM, one that can vouch only for the hosts of some rules.
func (a *Authority) Certificate(rules []string) ([]byte, error) {
	ca := a.name
	ca.NotBefore, ca.NotAfter = time.Now().Add(-clockLag), time.Now().AddDate(caYears, 0, 0)
	ca.IsCA, ca.BasicConstraintsValid, ca.MaxPathLenZero, ca.KeyUsage = true, true, true, x509.KeyUsageCertSign
	for _, text := range rules {
		rule, err := hostrule.Parse(text)
		if err != nil {
			return nil, err
		}
		if address := addressOf(rule.Host); address != nil {
			ca.PermittedIPRanges = append(ca.PermittedIPRanges, &net.IPNet{IP: address, Mask: net.CIDRMask(8*len(address), 8*len(address))})
		} else if domain := strings.TrimPrefix(rule.Host, "*."); !slices.Contains(ca.PermittedDNSDomains, domain) {
			ca.PermittedDNSDomains = append(ca.PermittedDNSDomains, domain)
		}
	}
	// A kind of name that no constraint mentions would be free.
	if ca.PermittedDNSDomains == nil {
		ca.PermittedDNSDomains = []string{"invalid"}
	}
	if ca.PermittedIPRanges == nil {
		ca.ExcludedIPRanges = []*net.IPNet{{IP: net.IPv4zero.To4(), Mask: net.CIDRMask(0, 32)}, {IP: net.IPv6zero, Mask: net.CIDRMask(0, 128)}}
	}
	der, err := x509.CreateCertificate(rand.Reader, &ca, &ca, a.key.Public(), a.key)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), err
}

func (a *Authority) leaf(host string) (*tls.Certificate, error) {
	leaf := &x509.Certificate{
		Subject: pkix.Name{CommonName: "Draftbox placeholder swap"}, NotBefore: time.Now().Add(-clockLag), NotAfter: time.Now().Add(leafLife),
		BasicConstraintsValid: true, KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	if address := addressOf(host); address != nil {
		leaf.IPAddresses = []net.IP{address}
	} else {
		leaf.DNSNames = []string{host}
	}
	der, err := x509.CreateCertificate(rand.Reader, leaf, &a.name, a.leafKey.Public(), a.key)
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: a.leafKey}, err
}

// addressOf returns nil for a name.
func addressOf(host string) net.IP {
	address := net.ParseIP(host)
	if short := address.To4(); short != nil {
		return short
	}
	return address
}
