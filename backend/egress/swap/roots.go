package swap

import (
	"bytes"
	"cmp"
	"crypto/x509"
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// RootsVar names a file of further roots.
const RootsVar = "SSL_CERT_FILE"

const maxRoots = 16 << 20

// Roots knows whom the host trusts.
type Roots struct{ byFile sync.Map }

type loadedRoots struct {
	size    int64
	changed time.Time
	pool    *x509.CertPool
}

// Pool returns the system's roots with those of a file, by default the one in
// [RootsVar]. Go by itself reads that variable only on some systems.
func (r *Roots) Pool(file string) (*x509.CertPool, error) {
	if file = cmp.Or(file, os.Getenv(RootsVar)); file == "" {
		return nil, nil
	}
	pool, err := r.load(file)
	if err != nil {
		return nil, api.Errorf(api.CodeUnavailable, "cannot use the roots that %s names: %v", RootsVar, err).
			Hintf("Make it a file of certificates in PEM.")
	}
	return pool, nil
}

func (r *Roots) load(file string) (*x509.CertPool, error) {
	info, err := os.Stat(file)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("it is not a file")
	}
	if found, ok := r.byFile.Load(file); ok {
		if known := found.(loadedRoots); known.size == info.Size() && known.changed.Equal(info.ModTime()) {
			return known.pool, nil
		}
	}
	f, err := os.Open(file)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer f.Close()
	content, _ := io.ReadAll(io.LimitReader(f, maxRoots))
	pool, err := x509.SystemCertPool()
	if err != nil {
		pool = x509.NewCertPool()
	}
	if !pool.AppendCertsFromPEM(bytes.TrimPrefix(content, []byte("\ufeff"))) {
		return nil, errors.New("it holds no certificate")
	}
	r.byFile.Store(file, loadedRoots{info.Size(), info.ModTime(), pool})
	return pool, nil
}
