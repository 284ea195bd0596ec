package sandbox

import (
	"slices"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// noteCutOff warns of each draft that may have lost writes as its machine went down.
func (s *Service) noteCutOff(m *machine.Machine, held []wire.Held) {
	for _, h := range held {
		b := s.boxByID(h.ID)
		if !h.CutOff || b == nil || b.row().machineName() != m.Name || b.row().State == api.Unknown {
			continue
		}
		b.mu.Lock()
		if s.boxByID(h.ID) == b && !slices.ContainsFunc(b.row().Warnings, func(w api.Warning) bool { return w.Code == api.WarningCutOff }) {
			s.warn("record that a draft was cut off", s.save(b, update{edit: func(r *record) {
				r.Warnings = append(slices.Clip(r.Warnings), api.Warning{
					Code:    api.WarningCutOff,
					Message: "the machine once went down while this sandbox was at work, so files written in the seconds before may be missing or cut short",
					Hint:    "Read the diff before you apply it, or restore a snapshot, which is always whole.",
				})
			}}))
		}
		b.mu.Unlock()
	}
}
