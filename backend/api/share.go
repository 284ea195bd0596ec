package api

// Share lets an agent work in a sandbox that it did not make.
type Share struct {
	Token string `json:"token" minLength:"1" maxLength:"200" doc:"An agent's token: its id, its name or itself."`
}
