package signin

import (
	"cmp"
	"context"
	"crypto/subtle"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
)

const maxPasted = 8 << 10

// firstListen opens the callback if the redirect leads to loopback, and settles its port.
func (f *flow) firstListen() error {
	u, err := url.Parse(f.Redirect)
	if err != nil || u.Scheme != "http" {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.address = net.JoinHostPort(strings.Replace(u.Hostname(), "localhost", "127.0.0.1", 1), cmp.Or(u.Port(), "80"))
	if err := f.listen(); err != nil {
		return err
	}
	if u.Port() == "0" {
		_, port, _ := net.SplitHostPort(f.address)
		u.Host = net.JoinHostPort(u.Hostname(), port)
		f.Redirect = u.String()
	}
	return nil
}

// listen needs f.mu.
func (f *flow) listen() error {
	if f.address == "" || f.callback != nil || f.ctx.Err() != nil {
		return nil
	}
	listener, err := new(net.ListenConfig).Listen(f.ctx, "tcp", f.address)
	if err != nil {
		return api.Errorf(api.CodeUnavailable, "the sign-in cannot wait for the browser: %v", err).
			Hintf("The provider sends the browser to %s. End the program that listens there, which may be another sign-in.", f.address)
	}
	server := &http.Server{Handler: f, ReadTimeout: 10 * time.Second, MaxHeaderBytes: 64 << 10}
	server.SetKeepAlivesEnabled(false)
	f.callback, f.address = listener, listener.Addr().String()
	// It returns when the listener closes, and a page that is being written is still finished.
	go func() { _ = server.Serve(listener) }()
	return nil
}

// closeCallback needs f.mu.
func (f *flow) closeCallback() {
	if f.callback != nil {
		_ = f.callback.Close()
		f.callback = nil
	}
}

func (f *flow) stopListening() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.closeCallback()
}

// ServeHTTP takes the browser's return. Any page can send a browser here, so without the state nothing changes.
func (f *flow) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	query := r.URL.Query()
	if r.Method != http.MethodGet || !f.isState(query.Get("state")) {
		http.Error(w, "This is not the sign-in that Draftbox waits for. Open the link that it showed last.", http.StatusBadRequest)
		return
	}
	code, err := f.codeIn(query)
	if err == nil {
		err = f.redeem(code)
	}
	if known, ok := errors.AsType[*api.Error](err); ok && known.Code == api.CodeInvalidRequest {
		err = again(f.preset, known)
	}
	if err != nil {
		f.end(err)
	}
	if err := context.Cause(f.ctx); !errors.Is(err, errDone) {
		http.Error(w, "Draftbox is not signed in: "+err.Error(), http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = io.WriteString(w, "Draftbox is signed in. You can close this page.\n")
}

func (f *flow) isState(state string) bool {
	return subtle.ConstantTimeCompare([]byte(state), []byte(f.state)) == 1
}

func (f *flow) codeIn(query url.Values) (string, error) {
	if query.Has("error") || query.Get("code") == "" {
		return "", again(f.preset, api.Errorf(api.CodeInvalidRequest, "the provider ended the sign-in with %s", cmp.Or(errorName(query.Get("error")), "no code")))
	}
	return query.Get("code"), nil
}

// readPasted takes the address at which the browser ended, CODE#STATE or a bare code.
func (f *flow) readPasted(text string) (string, error) {
	const hint = "Open the link that was shown last and sign in. Then paste the code, or the whole address at which the browser ends."
	if len(text) > maxPasted {
		return "", api.Errorf(api.CodeTooLarge, "the pasted text is over %d KiB", maxPasted>>10).Hintf(hint)
	}
	// A terminal may have wrapped it, and neither a code nor an address has spaces.
	text = strings.Trim(strings.Join(strings.Fields(text), ""), "\ufeff\"'<>")
	code, state, hasState := strings.Cut(text, "#")
	query := url.Values{"code": {code}}
	if _, raw, isAddress := strings.Cut(code, "?"); isAddress {
		query, _ = url.ParseQuery(raw)
		state, hasState = query.Get("state"), true
	}
	switch {
	case code == "" || !isToken(code):
		return "", api.Errorf(api.CodeInvalidRequest, "that is neither a code nor an address").Hintf(hint)
	case query.Has("code_challenge"):
		return "", api.Errorf(api.CodeInvalidRequest, "that is the link to the sign-in page, and not where the browser ends").Hintf(hint)
	case hasState && !f.isState(state):
		return "", api.Errorf(api.CodeInvalidRequest, "that belongs to another sign-in, or its end is missing").Hintf(hint)
	}
	return f.codeIn(query)
}
