package swap

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"sync"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/paths"
)

const (
	seedMark   = "draftbox ca seed "
	seedFormat = seedMark + "1\n"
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
	if api.IsCode(err, api.CodeNewerData) {
		return nil, err
	} else if err != nil {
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
	if line, _, whole := bytes.Cut(content, []byte("\n")); !known && whole && bytes.HasPrefix(line, []byte(seedMark)) {
		return nil, api.Errorf(api.CodeNewerData, "%s is in a format that this Draftbox does not know", file).Hintf("Upgrade Draftbox. Nothing was changed.")
	}
	if !known || len(seed) != seedSize {
		return nil, errors.New("it is damaged")
	}
	s.seed = seed
	return seed, nil
}

func makeSeed(file string) ([]byte, error) {
	content := append([]byte(seedFormat), make([]byte, seedSize)...)
	_, _ = rand.Read(content[len(seedFormat):])
	return content, paths.Replace(file, content, nil)
}
