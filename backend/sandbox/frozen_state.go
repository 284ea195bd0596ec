package sandbox

import "github.com/draftbox-dev/draftbox/backend/api"

// frozenBase names a frozen base by its top layers. Its JSON is part of the
// database's format.
type frozenBase struct {
	// Draft is "" without a project, and Git unless the repository lies outside it.
	Draft string `json:"draft,omitempty"`
	Git   string `json:"git,omitempty"`
}

// needFrozen is the one refusal of what a live base cannot do.
func (r record) needFrozen(action string) error {
	if err := r.usable(action); err != nil || r.Frozen != nil {
		return err
	}
	return api.Errorf(api.CodeWrongState, "cannot %s sandbox %s: its base is live, and keeps no old content", action, r.Name).
		Hintf("Make one with `draftbox create`, or `draftbox run --keep`, whose base is frozen.")
}
