package server

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/labstack/echo/v4"
	"pgregory.net/rapid"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/store"
	"github.com/draftbox-dev/draftbox/backend/store/db"
)

func TestShapeCountsNothingInStrings(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := any(rapid.StringOf(rapid.RuneFrom([]rune(`[]{}",\é`))).Draw(t, "text"))
		depth := rapid.IntRange(0, 2*maxDepth).Draw(t, "depth")
		for text := value; nesting(value) < depth; {
			value = []any{text, value}
		}
		data, _ := json.Marshal(value)
		if err := checkShape(data); api.IsCode(err, api.CodeTooLarge) != (depth > maxDepth) {
			t.Fatalf("%s: %v", data, err)
		}
	})
}

func nesting(value any) int {
	if list, ok := value.([]any); ok {
		return 1 + nesting(list[1])
	}
	return 0
}

// A read deadline that is set after the body's end cancels the request when it passes.
func TestNoRouteSetsAReadDeadline(t *testing.T) {
	for path, item := range new(Server).newRouter().api.OpenAPI().Paths {
		if item.Post != nil && item.Post.BodyReadTimeout >= 0 {
			t.Errorf("%s would be cancelled after %v", path, item.Post.BodyReadTimeout)
		}
	}
}

func TestIdempotencyKeysExpire(t *testing.T) {
	ctx := t.Context()
	database, err := store.Open(ctx, filepath.Join(t.TempDir(), "db"))
	if err != nil {
		t.Fatal(err)
	}
	defer database.Close()
	s, acted := &Server{ctx: ctx}, 0
	s.replies.store = database
	handler := s.once(func(c echo.Context) error {
		acted++
		return c.JSON(http.StatusCreated, acted)
	})
	post := func() string {
		request := httptest.NewRequestWithContext(context.WithValue(ctx, callerKey{}, auth.Owner), http.MethodPost, "/v1/sandboxes", nil)
		request.Header.Set(keyHeader, "key")
		response := httptest.NewRecorder()
		if err := handler(echo.New().NewContext(request, response)); err != nil {
			t.Fatal(err)
		}
		return strings.TrimSpace(response.Body.String())
	}
	if first, repeat := post(), post(); first != "1" || repeat != "1" {
		t.Fatalf("got %s and %s", first, repeat)
	}
	row, err := database.GetReply(ctx, db.GetReplyParams{Caller: auth.Owner.ID, Key: "key"})
	if err != nil || row.ExpiresAt > time.Now().Add(24*time.Hour).UnixNano() {
		t.Fatalf("%+v: %v", row, err)
	}
	row.ExpiresAt -= int64(keyLife + time.Second)
	if err := database.PutReply(ctx, db.PutReplyParams(row)); err != nil {
		t.Fatal(err)
	}
	if later, repeat := post(), post(); later != "2" || repeat != "2" {
		t.Errorf("a day later got %s and %s", later, repeat)
	}
}
