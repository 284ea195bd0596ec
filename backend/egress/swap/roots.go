package swap

import (
	"cmp"
	"crypto/x509"
	"errors"
	"os"
	"sync"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/roots"
)

// RootsVar names a file of further roots.
const RootsVar = roots.Var

// Roots knows whom the host trusts.
type Roots struct{ byFile sync.Map }

type loadedRoots struct {
	size    int64
	changed time.Time
	pool    *x509.CertPool
}

// Pool returns the system's roots with those of a file, by default the one in [RootsVar].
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
	if found, ok := r.byFile.Load(file); ok {
		if known := found.(loadedRoots); known.size == info.Size() && known.changed.Equal(info.ModTime()) {
			return known.pool, nil
		}
	}
	pool, err := roots.Read(file)
	if err == nil {
		r.byFile.Store(file, loadedRoots{info.Size(), info.ModTime(), pool})
	}
	return pool, err
}
