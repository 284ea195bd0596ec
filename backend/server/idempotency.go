package server

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"net/http"
	"sync"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/store"
	"github.com/draftbox-dev/draftbox/backend/store/db"
)

const (
	keyHeader = "Idempotency-Key"
	keyLife   = 24 * time.Hour
	maxKey    = 255
)

type replyKey struct{ caller, key string }

// replies remembers the answers to requests that carry an idempotency key.
type replies struct {
	store *store.Store

	mu       sync.Mutex
	underWay map[replyKey]chan struct{}
	// secret holds the bodies that must not reach the disk.
	secret map[replyKey][]byte
}

// claim waits for any other request with the same key.
func (r *replies) claim(ctx context.Context, key replyKey) (release func(), _ error) {
	for {
		r.mu.Lock()
		if r.underWay == nil {
			r.underWay, r.secret = map[replyKey]chan struct{}{}, map[replyKey][]byte{}
		}
		other := r.underWay[key]
		if other == nil {
			done := make(chan struct{})
			r.underWay[key] = done
			r.mu.Unlock()
			return func() {
				r.mu.Lock()
				defer r.mu.Unlock()
				delete(r.underWay, key)
				close(done)
			}, nil
		}
		r.mu.Unlock()
		select {
		case <-other:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

type recorder struct {
	http.ResponseWriter
	body bytes.Buffer
}

func (r *recorder) Write(p []byte) (int, error) {
	r.body.Write(p)
	// The caller may have left, and will come back for this answer.
	_, _ = r.ResponseWriter.Write(p)
	return len(p), nil
}

func (r *recorder) Unwrap() http.ResponseWriter { return r.ResponseWriter }

// once answers a repeated POST as it answered the first, without acting again.
func (s *Server) once(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		request := c.Request()
		key := replyKey{callerOf(request.Context()).ID, request.Header.Get(keyHeader)}
		if key.key == "" || key.caller == "" || request.Method != http.MethodPost {
			return next(c)
		}
		if len(key.key) > maxKey {
			return api.Errorf(api.CodeInvalidRequest, "the %s is over %d bytes", keyHeader, maxKey).Hintf("Use a UUID.")
		}
		release, err := s.replies.claim(request.Context(), key)
		if err != nil {
			return cutShort(request.Context(), err)
		}
		defer release()

		fingerprint := sha256.Sum256(append([]byte(request.URL.RequestURI()+"\n"), bodyOf(request)...))
		old, err := s.replies.store.GetReply(s.ctx, db.GetReplyParams{Caller: key.caller, Key: key.key, ExpiresAt: time.Now().UnixNano()})
		if err == nil {
			return s.replies.replay(c, key, old, fingerprint[:])
		} else if !store.IsMissing(err) {
			return err
		}

		// The work goes on if the caller leaves, so that a retry finds its answer.
		if asked := callerOf(request.Context()).Request; asked != nil {
			asked.Connection = request.Context()
		}
		ctx, cancel := whileValid(context.WithoutCancel(request.Context()))
		defer cancel()
		defer context.AfterFunc(s.ctx, cancel)()
		c.SetRequest(request.WithContext(ctx))
		return s.replies.record(c, next, key, fingerprint[:])
	}
}

func (r *replies) replay(c echo.Context, key replyKey, old db.Reply, fingerprint []byte) error {
	r.mu.Lock()
	if secret := r.secret[key]; secret != nil {
		old.Body = secret
	}
	r.mu.Unlock()
	switch {
	case !bytes.Equal(old.Fingerprint, fingerprint):
		return api.Errorf(api.CodeKeyReused, "this %s was used for another request", keyHeader).Hintf("Use a new key for each new request.")
	case old.Status == 0 || len(old.Body) == 0 && old.Status != http.StatusNoContent:
		return api.Errorf(api.CodeConflict, "the answer to the first request with this %s was lost when the manager or the machine stopped", keyHeader).
			Hintf("Look whether it took effect, and use a new key if it did not.")
	}
	// Only a sandbox has a version, and it is the one header that an answer carries.
	var versioned struct{ Version int64 }
	if json.Unmarshal(old.Body, &versioned) == nil && versioned.Version != 0 {
		c.Response().Header().Set("ETag", etag(versioned.Version))
	}
	c.Response().Header().Set("Idempotency-Replayed", "true")
	return c.Blob(int(old.Status), echo.MIMEApplicationJSON, old.Body)
}

func (r *replies) record(c echo.Context, next echo.HandlerFunc, key replyKey, fingerprint []byte) error {
	ctx := context.Background()
	row := db.PutReplyParams{Caller: key.caller, Key: key.key, Fingerprint: fingerprint, Body: []byte{}, ExpiresAt: time.Now().Add(keyLife).UnixNano()}
	// Marked first, so that a retry after a crash does not act twice.
	if err := r.store.PutReply(ctx, row); err != nil {
		return err
	}
	answer := &recorder{ResponseWriter: c.Response().Writer}
	c.Response().Writer = answer
	if err := next(c); err != nil {
		c.Error(err)
	}
	asked := callerOf(c.Request().Context()).Request
	switch status := c.Response().Status; {
	case status >= http.StatusInternalServerError, status >= http.StatusBadRequest && asked != nil && asked.Acted.Load():
		return nil
	case status >= http.StatusBadRequest:
		// A refusal changed nothing, so the key is free for another try.
		return r.store.DeleteReply(ctx, db.DeleteReplyParams{Caller: key.caller, Key: key.key})
	default:
		row.Status = int64(status)
	}
	r.mu.Lock()
	if delete(r.secret, key); c.Request().URL.Path == tokensPath || c.Request().URL.Path == signInsPath {
		r.secret[key] = answer.body.Bytes()
	} else {
		row.Body = append(row.Body, answer.body.Bytes()...)
	}
	r.mu.Unlock()
	return r.store.PutReply(ctx, row)
}
