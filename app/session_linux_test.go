package main

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

func TestSessionKeepsAValidToken(t *testing.T) {
	w := harness.New(t, harness.User)
	var later time.Duration
	s := &session{home: w.Paths(), now: func() time.Time { return time.Now().Add(later) }}
	works := func(c Connection) bool {
		page := client.New(c.Endpoint, c.Token)
		defer page.Close()
		info, err := page.Info(w.Context())
		return err == nil && info.Role == api.Owner
	}
	connect := func(start bool) Connection {
		t.Helper()
		c, err := s.connect(w.Context(), start)
		if err != nil || !works(c) {
			t.Fatalf("no owner's token: %v", err)
		}
		return c
	}

	w.Endpoint()
	first := connect(true)
	if connect(false) != first {
		t.Error("a valid token was not reused")
	}
	later = tokenLife/2 + time.Minute
	renewed := connect(false)
	if renewed == first || !works(first) {
		t.Error("want a new token before the old one expires, and the old one left to its terminals")
	}
	later = 0
	w.MustDraftbox("token", "rm", s.tokens[0].ID, s.tokens[1].ID)
	before := connect(false)

	w.MustDraftbox("shutdown")
	_, err := s.connect(w.Context(), false)
	var problem api.Error
	if text, _ := problemJSON(err).(string); json.Unmarshal([]byte(text), &problem) != nil || problem.Detail != client.ErrNotRunning.Error() || problem.Hint == "" {
		t.Errorf("after a shutdown: got %v as %+v", err, problem)
	}
	w.Endpoint()
	if connect(false).Token != before.Token {
		t.Error("the token was not reused after a restart")
	}

	w.MustDraftbox("shutdown")
	w.Remove(w.Paths().Database())
	manager := w.Client()
	connect(false)
	later = tokenLife
	connect(false)
	s.close()
	if _, err := s.connect(w.Context(), false); err == nil {
		t.Error("a closed session connects")
	}
	if left, err := manager.Tokens(w.Context()); len(left) > 0 || err != nil {
		t.Errorf("tokens are left: %+v, %v", left, err)
	}
}
