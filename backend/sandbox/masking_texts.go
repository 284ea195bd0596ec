package sandbox

import (
	"context"
	"regexp"
	"sync"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/guard/mask"
)

// A message may have cut a value short, so each piece of its start is hidden too.
const pieceBytes, cutWithin = 12, 512

// stars finds what [mask.Known] has covered, whose length would tell the value's.
var stars = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\*{4,}`) })

// MaskTexts hides keys of known formats and the stored secrets. It reports false if one of those could not be read.
func (s *Service) MaskTexts(ctx context.Context, caller auth.Caller, texts []string) (masked []string, complete bool, _ error) {
	if err := caller.May(auth.Administer); err != nil {
		return nil, false, err
	}
	known, complete := s.storedValues(ctx)
	for _, text := range texts {
		// Together, since either could break up what the other would find.
		covered := []byte(known.Cover(text))
		for _, key := range mask.Find(text) {
			for i := key.Start; i < key.End; i++ {
				covered[i] = '*'
			}
		}
		masked = append(masked, stars().ReplaceAllLiteralString(string(covered), mask.Mark))
	}
	return masked, complete, nil
}

// storedValues runs no secret's command, and renews no sign-in.
func (s *Service) storedValues(ctx context.Context) (known mask.Known, complete bool) {
	add := func(value string) {
		known = append(known, mask.Known{}.With(value)...)
		for i := 0; i+pieceBytes <= min(len(value), cutWithin); i++ {
			known = append(known, value[i:i+pieceBytes])
		}
	}
	for _, secret := range s.vault.List() {
		// An expired one has no value left.
		if _, err := s.vault.Lookup(secret.Name); err != nil || secret.Source == api.SecretCommand {
			continue
		}
		content, err := s.vault.Read(ctx, secret.Name)
		if err != nil {
			return known, false
		}
		add(content.Value)
		for _, extra := range content.Extras {
			add(extra)
		}
	}
	return known, true
}
