package client

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	mathrand "math/rand/v2"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// giveUpKey holds a channel that ends a request's retries and, unlike its
// context, lets an attempt finish.
type giveUpKey struct{}

// retrier tries a request again, but only where it cannot act twice. A 5xx is
// final: the manager would only say that it lost the answer.
type retrier struct {
	next     http.RoundTripper
	patience time.Duration
	// answered says that there is a manager, so that silence is a restart and not a wrong endpoint.
	answered atomic.Bool
}

// CloseIdleConnections is called by [http.Client].
func (r *retrier) CloseIdleConnections() { (&http.Client{Transport: r.next}).CloseIdleConnections() }

func (r *retrier) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx := request.Context()
	giveUp, _ := ctx.Value(giveUpKey{}).(<-chan struct{})
	request = request.Clone(ctx)
	if request.Method == http.MethodPost {
		request.Header.Set("Idempotency-Key", rand.Text())
	}
	rewinds := request.Body == nil || request.GetBody != nil
	var deadline time.Time
	for pause := firstPause; ; pause = min(2*pause, time.Second) {
		began := time.Now()
		response, err := r.attempt(request)
		// A wait that was served for long is a new failure when it breaks.
		if deadline.IsZero() || time.Since(began) > r.patience {
			deadline = time.Now().Add(r.patience)
		}
		wait, again := pause, err != nil && r.answered.Load() && mayResend(request, err)
		if err == nil && response.StatusCode == http.StatusTooManyRequests {
			// A little more, so that those who were refused together do not come back together.
			wait, again = retryAfter(response)+mathrand.N(pause), true
		}
		if !again || !rewinds || time.Until(deadline) < wait {
			return response, err
		}
		select {
		case <-time.After(wait):
		case <-giveUp:
			return response, err
		case <-ctx.Done():
		}
		if response != nil {
			_ = response.Body.Close()
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if request = request.Clone(ctx); request.GetBody != nil {
			if request.Body, err = request.GetBody(); err != nil {
				return nil, err
			}
		}
	}
}

// attempt reads JSON at once, so that an answer which breaks off counts as lost.
func (r *retrier) attempt(request *http.Request) (*http.Response, error) {
	response, err := r.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	r.answered.Store(true)
	if kind := response.Header.Get("Content-Type"); !strings.HasPrefix(kind, "application/json") && !strings.HasPrefix(kind, "application/problem+json") {
		return response, nil
	}
	content, err := io.ReadAll(response.Body)
	_ = response.Body.Close()
	if err != nil {
		return nil, err
	}
	response.Body = io.NopCloser(bytes.NewReader(content))
	return response, nil
}

// mayResend holds for a read, for a POST, which has a key, and for what never left.
func mayResend(request *http.Request, err error) bool {
	if _, final := errors.AsType[*api.Error](err); final || request.Context().Err() != nil {
		return false
	}
	op, ok := errors.AsType[*net.OpError](err)
	return request.Method == http.MethodGet || request.Method == http.MethodPost || ok && op.Op == "dial"
}

func retryAfter(response *http.Response) time.Duration {
	seconds, err := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 31)
	if err != nil {
		return time.Second
	}
	return time.Duration(seconds) * time.Second
}
