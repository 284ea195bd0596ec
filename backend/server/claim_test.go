package server

import (
	"context"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/paths"
)

func TestAManagerThatHangsIsNamed(t *testing.T) {
	home := paths.Home{State: t.TempDir(), Config: t.TempDir()}
	release, err := Claim(t.Context(), home, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer release()
	listener, err := paths.Listen(home.Socket())
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()

	ctx, giveUp := context.WithCancel(t.Context())
	defer giveUp()
	_, err = Claim(ctx, home, func(ctx context.Context) (bool, error) {
		giveUp()
		return false, ctx.Err()
	})
	if !api.IsCode(err, api.CodeUnavailable) || !strings.Contains(err.Error(), "does not answer") {
		t.Errorf("got %v", err)
	}
}
