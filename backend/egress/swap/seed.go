package swap

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"sync"

	"github.com/draftbox-dev/draftbox/backend/api"
)

const (
	seedFormat = "draftbox ca seed 1\n"
	seedSize   = 32
)

// Seed gives each sandbox of a home its CA. It is made at first use.
type Seed struct {
	mu   sync.Mutex
	seed []byte
}

// Authority returns the CA of the sandbox with some id. The seed is kept in file.
func (s *Seed) Authority(file, sandbox string) (*Authority, error) {
	seed, err := s.load(file)
	if err != nil {
		return nil, api.Errorf(api.CodeUnavailable, "cannot use %s for the sandbox's CA: %v", file, err).
			Hintf("Mend its folder, or delete it and then stop and start the sandboxes that have placeholders.")
	}
	return newAuthority(seed, sandbox)
}

func (s *Seed) load(file string) ([]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.seed != nil {
		return s.seed, nil
	}
	content, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		content, err = makeSeed(file)
	}
	if err != nil {
		return nil, err
	}
	seed, known := bytes.CutPrefix(content, []byte(seedFormat))
	if !known || len(seed) != seedSize {
		return nil, errors.New("it is damaged, or a newer Draftbox wrote it")
	}
	s.seed = seed
	return seed, nil
}

func makeSeed(file string) ([]byte, error) {
	content := append([]byte(seedFormat), make([]byte, seedSize)...)
	_, _ = rand.Read(content[len(seedFormat):])
	temp, err := os.OpenFile(file+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, err
	}
	_, err = temp.Write(content)
	if err = errors.Join(err, temp.Sync(), temp.Close()); err != nil {
		return nil, err
	}
	return content, os.Rename(temp.Name(), file)
}
