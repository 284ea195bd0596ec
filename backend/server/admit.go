package server

import (
	"context"
	"encoding/base64"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/tracing"
	"github.com/draftbox-dev/draftbox/frontend"
)

// A browser cannot set headers on a WebSocket, so it offers its token as a
// subprotocol, beside the one that the server then chooses.
const (
	subprotocol       = "draftbox"
	bearerSubprotocol = "bearer."
)

type (
	callerKey struct{}
	// validKey holds a context that ends with the caller's token.
	validKey struct{}
)

// callerOf returns the zero Caller, who may do nothing, for a request that was not admitted.
func callerOf(ctx context.Context) auth.Caller {
	caller, _ := ctx.Value(callerKey{}).(auth.Caller)
	return caller
}

// admit checks where a request comes from and who makes it.
func (s *Server) admit(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		r := c.Request()
		c.Response().Header().Set("X-Content-Type-Options", "nosniff")
		c.Response().Header().Set("Cache-Control", "no-store")
		onSocket := r.Context().Value(socketKey{}) == true
		app := fromApp(r)
		preflight := app && allowApp(c.Response().Header(), r)
		switch err := s.checkSource(r, onSocket); {
		case err != nil:
			return err
		case preflight:
			return c.NoContent(http.StatusNoContent)
		case isUI(r):
			return serveUI(c, frontend.Files())
		case r.URL.Path == "/healthz" || r.URL.Path == redeemPath:
			return next(c)
		}
		caller, valid := auth.Owner, context.Background()
		if token, offered := bearer(r); offered || app || !onSocket {
			var err error
			if caller, valid, err = s.service.Tokens.Authenticate(token); err != nil {
				if offered {
					s.service.NoteRefusal(api.AuditTokenRefused, r.Method+" "+r.URL.Path)
				}
				c.Response().Header().Set("WWW-Authenticate", "Bearer")
				return err
			}
		}
		if id, named := r.Header[api.AgentHeader]; named {
			if caller.ID != auth.Owner.ID {
				return api.Errorf(api.CodeForbidden, "%s works only on the owner's socket, with no token", api.AgentHeader).Hintf("Send only an agent's token.")
			}
			var err error
			if caller, valid, err = s.service.Tokens.Assume(id[0]); err != nil {
				return err
			}
		}
		if seconds, err := caller.Spend(time.Now()); err != nil {
			s.service.NoteRateLimit()
			c.Response().Header().Set("Retry-After", strconv.Itoa(seconds))
			return err
		}
		if err := checkHandshake(r); err != nil {
			return err
		}
		ctx, cancel := whileValid(context.WithValue(r.Context(), validKey{}, valid))
		defer cancel()
		caller.Trace = tracing.From(ctx).SharedID()
		caller.Request = &auth.Request{Ctx: ctx, Waiting: announcer(c.Response().Writer, r), Passive: r.Header.Get(api.PassiveHeader) != ""}
		caller.Request.Interactive = r.Header.Get(api.InteractiveHeader) != ""
		c.SetRequest(r.WithContext(context.WithValue(ctx, callerKey{}, caller)))
		return next(c)
	}
}

// whileValid returns a context that also ends with the caller's token.
func whileValid(parent context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(parent)
	stop := context.AfterFunc(validOf(parent), cancel)
	return ctx, func() {
		stop()
		cancel()
	}
}

func validOf(ctx context.Context) context.Context {
	if valid, ok := ctx.Value(validKey{}).(context.Context); ok {
		return valid
	}
	return context.Background()
}

// cutShort says so where a request failed because its token ended.
func cutShort(ctx context.Context, err error) error {
	if validOf(ctx).Err() == nil {
		return err
	}
	return api.Errorf(api.CodeUnauthorized, "the token was revoked or expired during the request").Hintf("Ask the owner for a new one.")
}

// checkSource keeps out web pages, also those whose name resolves to loopback
// and those that a sandbox serves on another port.
func (s *Server) checkSource(r *http.Request, onSocket bool) error {
	hosts := []string{"127.0.0.1:" + s.port, "localhost:" + s.port}
	host := strings.ToLower(r.Host)
	if !slices.Contains(hosts, host) && (!onSocket || host != "localhost" && host != "127.0.0.1") {
		return api.Errorf(api.CodeForbidden, "the Host %.100q is not this manager's", r.Host).Hintf("Use %s.", s.Endpoint())
	}
	if fromApp(r) {
		return nil
	}
	for _, origin := range r.Header.Values("Origin") {
		if rest, ok := strings.CutPrefix(origin, "http://"); !ok || !slices.Contains(hosts, rest) {
			return api.Errorf(api.CodeForbidden, "requests from the origin %.100q are refused", origin).Hintf("Call from a program, or from a page of %s.", s.Endpoint())
		}
	}
	return nil
}

func bearer(r *http.Request) (token string, offered bool) {
	if header := r.Header.Get("Authorization"); header != "" {
		if scheme, token, _ := strings.Cut(header, " "); strings.EqualFold(scheme, "Bearer") {
			return strings.TrimSpace(token), true
		}
		return "", true
	}
	for protocol := range strings.SplitSeq(r.Header.Get("Sec-WebSocket-Protocol"), ",") {
		if token, ok := strings.CutPrefix(strings.TrimSpace(protocol), bearerSubprotocol); ok {
			return token, true
		}
	}
	return "", false
}

// checkHandshake refuses as a problem what the WebSocket library would refuse in plain text.
func checkHandshake(r *http.Request) error {
	if !strings.EqualFold(r.Header.Get("Upgrade"), "websocket") {
		return nil
	}
	key, err := base64.StdEncoding.DecodeString(r.Header.Get("Sec-WebSocket-Key"))
	if err == nil && len(key) == 16 && r.Header.Get("Sec-WebSocket-Version") == "13" &&
		strings.Contains(strings.ToLower(strings.Join(r.Header.Values("Connection"), ",")), "upgrade") {
		return nil
	}
	return api.Errorf(api.CodeInvalidRequest, "the WebSocket handshake is incomplete, or not of version 13").Hintf("Connect with a WebSocket client.")
}
