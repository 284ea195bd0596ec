package signin

import (
	"cmp"
	"context"
	"errors"
	"net"
	"sync"
	"time"

	"golang.org/x/oauth2"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// finishWithin is how long a sign-in waits for the user.
const finishWithin = 10 * time.Minute

// Flows holds the latest sign-in of each preset. The zero value is ready.
type Flows struct {
	mu       sync.Mutex
	byPreset map[string]*flow
}

// Save stores a login durably.
type Save func(context.Context, Login) (api.Secret, error)

// flow is one sign-in.
type flow struct {
	Provider
	preset, state, verifier string
	save                    Save
	// ctx ends with the sign-in. Its cause is errDone if secret is set.
	ctx    context.Context
	end    context.CancelCauseFunc
	secret api.Secret
	// redeeming lets one code be tried at a time.
	redeeming sync.Mutex

	mu       sync.Mutex
	callback net.Listener
	// address is the callback's, and "" where the code must be pasted.
	address string
	waiters int
}

var errDone = errors.New("signed in")

// Start begins a sign-in, in place of any other for that preset. It ends with ctx at the latest.
func (fs *Flows) Start(ctx context.Context, preset string, p Provider, save Save) (api.PresetSignIn, error) {
	if err := p.Check(); err != nil {
		return api.PresetSignIn{}, api.Errorf(api.CodeInvalidRequest, "the preset %s cannot sign in: %v", preset, err).Hintf("Correct its file.")
	}
	fs.mu.Lock()
	defer fs.mu.Unlock()
	if old := fs.byPreset[preset]; old != nil {
		old.end(api.Errorf(api.CodeConflict, "a newer sign-in to %s has taken the place of this one", preset).Hintf("Finish that one."))
		old.stopListening()
	}
	f := &flow{Provider: p, preset: preset, state: oauth2.GenerateVerifier(), verifier: oauth2.GenerateVerifier(), save: save}
	f.ctx, f.end = context.WithCancelCause(ctx)
	if err := f.firstListen(); err != nil {
		f.end(err)
		return api.PresetSignIn{}, err
	}
	late := time.AfterFunc(finishWithin, func() {
		f.end(again(preset, api.Errorf(api.CodeWrongState, "the sign-in was not finished within %.0f minutes", finishWithin.Minutes())))
	})
	context.AfterFunc(f.ctx, func() {
		late.Stop()
		f.stopListening()
	})
	if fs.byPreset == nil {
		fs.byPreset = map[string]*flow{}
	}
	fs.byPreset[preset] = f

	options := []oauth2.AuthCodeOption{oauth2.S256ChallengeOption(f.verifier)}
	for name, value := range p.Params {
		options = append(options, oauth2.SetAuthURLParam(name, value))
	}
	config := oauth2.Config{ClientID: p.ClientID, Endpoint: oauth2.Endpoint{AuthURL: p.AuthorizeURL}, RedirectURL: f.Redirect, Scopes: p.Scopes}
	return api.PresetSignIn{URL: config.AuthCodeURL(f.state, options...), Paste: f.address == ""}, nil
}

// Finish redeems what the user pasted, or with nothing waits for the sign-in's end.
// A paste that fails leaves the sign-in waiting.
func (fs *Flows) Finish(ctx context.Context, preset, pasted string) (api.Secret, error) {
	fs.mu.Lock()
	f := fs.byPreset[preset]
	fs.mu.Unlock()
	if f == nil {
		return api.Secret{}, again(preset, api.Errorf(api.CodeWrongState, "no sign-in to %s is waiting", preset))
	}
	var err error
	if pasted == "" {
		err = f.wait(ctx)
	} else if f.ctx.Err() == nil {
		var code string
		if code, err = f.readPasted(pasted); err == nil {
			err = f.redeem(code)
		}
	}
	if err != nil {
		return api.Secret{}, err
	}
	f.stopListening()
	switch cause := context.Cause(f.ctx); {
	case errors.Is(cause, errDone):
		return f.secret, nil
	case errors.Is(cause, context.Canceled):
		return api.Secret{}, again(preset, api.Errorf(api.CodeUnavailable, "the manager stopped before the sign-in was finished"))
	default:
		return api.Secret{}, cause
	}
}

// wait keeps the callback open. When the last waiter leaves, as at a Ctrl-C, it closes.
func (f *flow) wait(ctx context.Context) error {
	f.mu.Lock()
	f.waiters++
	err := f.listen()
	f.mu.Unlock()
	if err == nil {
		select {
		case <-f.ctx.Done():
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.waiters--; f.waiters == 0 {
		f.closeCallback()
	}
	return err
}

// redeem returns nil once the sign-in has ended, in whatever way.
func (f *flow) redeem(code string) error {
	f.redeeming.Lock()
	defer f.redeeming.Unlock()
	if f.ctx.Err() != nil {
		return nil
	}
	fields := map[string]string{
		"grant_type": "authorization_code", "code": code, "code_verifier": f.verifier, "client_id": f.ClientID, "redirect_uri": f.Redirect,
	}
	if f.SendState {
		fields["state"] = f.state
	}
	sent := time.Now()
	t, err := ask(f.ctx, f.TokenURL, f.ExchangeBody, fields)
	if _, refused := errors.AsType[refusal](err); refused {
		return api.Errorf(api.CodeInvalidRequest, "the code was not accepted: %v", err).
			Hintf("A code works once, and only for a short time. Paste all of it, or open the link again.")
	} else if err != nil {
		return api.Errorf(api.CodeUnavailable, "the sign-in failed: %v", err).Hintf(networkHint)
	}
	login := Login{
		Format: loginFormat, Preset: f.preset, TokenURL: f.TokenURL, ClientID: f.ClientID, Body: f.RefreshBody,
		Account: pick(claimsOf(t.ID), f.Claims),
	}
	f.secret, err = f.save(f.ctx, login.with(t, sent))
	f.end(cmp.Or(err, errDone))
	return nil
}

const networkHint = "Check the network. The manager uses the HTTPS_PROXY and SSL_CERT_FILE that it was started with."

func again(preset string, err *api.Error) *api.Error {
	return err.Hintf("Sign in again with `draftbox agent %s --sign-in`.", preset)
}
