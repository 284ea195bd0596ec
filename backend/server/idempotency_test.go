package server

import (
	"context"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/labstack/echo/v4"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/store"
)

func TestAFailureAfterAStartKeepsItsKey(t *testing.T) {
	database, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "db"))
	if err != nil {
		t.Fatal(err)
	}
	defer database.Close()
	s := &Server{ctx: t.Context()}
	s.replies.store = database
	for acts, want := range map[bool]int{false: 2, true: 1} {
		tries := 0
		handler := s.once(func(c echo.Context) error {
			tries++
			callerOf(c.Request().Context()).Request.Acted.Store(acts)
			return c.NoContent(http.StatusNotFound)
		})
		for range 2 {
			caller := auth.Owner
			caller.Request = new(auth.Request)
			request := httptest.NewRequestWithContext(context.WithValue(t.Context(), callerKey{}, caller), http.MethodPost, "/", nil)
			request.Header.Set(keyHeader, strconv.FormatBool(acts))
			err = handler(echo.New().NewContext(request, httptest.NewRecorder()))
		}
		if tries != want || api.IsCode(err, api.CodeConflict) != acts {
			t.Errorf("where it acts is %v: %d tries, and then %v", acts, tries, err)
		}
	}
}
