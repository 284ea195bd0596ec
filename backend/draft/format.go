package draft

import "github.com/draftbox-dev/draftbox/backend/api"

// CheckFormat refuses a stored record that is not in the known format.
func CheckFormat(what string, found, known int) error {
	if found == known {
		return nil
	}
	return api.Errorf(api.CodeNewerData, "%s is in format %d, and this Draftbox knows only %d", what, found, known).
		Hintf("Upgrade Draftbox. Nothing was changed.")
}
