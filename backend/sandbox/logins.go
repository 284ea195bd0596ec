package sandbox

import (
	"regexp"

	"github.com/draftbox-dev/draftbox/backend/api"
)

var userInAddress = regexp.MustCompile(`://[^/\s]*@`)

// withoutLogins keeps the passwords in mirrors' addresses out of the database and off the machine.
func withoutLogins(env []api.Text) []api.Text {
	for i, entry := range env {
		env[i] = api.Text(userInAddress.ReplaceAllString(string(entry), "://"))
	}
	return env
}
