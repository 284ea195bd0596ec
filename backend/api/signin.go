package api

import "time"

// SignIn is a one-time way into the UI from a browser.
type SignIn struct {
	URL       string    `json:"url" doc:"The UI, with the code in its fragment, which no server is sent."`
	Code      string    `json:"code"`
	ExpiresAt time.Time `json:"expires_at"`
}

// Redeem trades a sign-in's code for a token.
type Redeem struct {
	Code string `json:"code" maxLength:"100"`
}
