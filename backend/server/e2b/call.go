package e2b

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/sandbox"
	"github.com/draftbox-dev/draftbox/backend/tracing"
)

const (
	maxBody = 8 << 20
	// bodyPause is the longest that a body may stall.
	bodyPause = time.Minute
	// maxDrained is how much of a refused body is read all the same, since the SDK looks for the answer only once it has sent it.
	maxDrained = 64 << 20
	// envdPort is the one port that the SDK names in a header.
	envdPort = "49983"
)

// object is a JSON object.
type object = map[string]any

// call is one request.
type call struct {
	*face
	w       http.ResponseWriter
	r       *http.Request
	control *http.ResponseController
	// ctx ends with the request, and with valid, which is the key's.
	ctx, valid context.Context
	caller     auth.Caller
	// key is set by admitKey, and box by admitPass.
	key string
	box sandbox.Leased
	// bodyEnded says that all of the body has been read.
	bodyEnded bool

	// sending guards begun, which says that a stream's header has gone out.
	sending sync.Mutex
	begun   bool
}

func (f *face) newCall(w http.ResponseWriter, r *http.Request) *call {
	return &call{
		face: f, w: w, r: r, control: http.NewResponseController(w),
		ctx: r.Context(), valid: context.Background(), bodyEnded: r.ContentLength == 0,
	}
}

func (f *face) handler(admit, handle func(*call) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c := f.newCall(w, r)
		if err := c.serve(admit, handle); err != nil {
			c.fail(err)
		}
	})
}

func (c *call) serve(admit, handle func(*call) error) error {
	if err := admit(c); err != nil {
		return err
	}
	var cancel context.CancelFunc
	c.ctx, cancel = context.WithCancel(c.r.Context())
	defer cancel()
	defer context.AfterFunc(c.valid, cancel)()
	// Or a caller who has stopped reading would outlast its key, and hold up the manager's exit.
	defer context.AfterFunc(c.ctx, func() { _ = c.control.SetWriteDeadline(time.Now().Add(time.Second)) })()
	c.caller.Request = &auth.Request{Ctx: c.ctx, Waiting: func(string) {}}
	c.caller.Trace = tracing.From(c.ctx).SharedID()
	return handle(c)
}

// admitKey lets in an agent's token.
func (c *call) admitKey() error {
	c.key = c.r.Header.Get("X-Api-Key")
	caller, valid, err := c.Service.Tokens.Authenticate(c.key)
	if err != nil {
		if c.key != "" {
			c.Service.NoteRefusal(api.AuditTokenRefused, c.r.Method+" "+c.r.URL.Path)
		}
		return api.Errorf(api.CodeUnauthorized, "the key is missing, unknown, revoked or expired").Hintf("Get one with `draftbox endpoint --e2b`.")
	}
	if caller.Role != api.Agent {
		return api.Errorf(api.CodeForbidden, "E2B's calls are for the agent role, and not for the %s", caller.Role).Hintf("Get a key with `draftbox endpoint --e2b`.")
	}
	c.caller, c.valid = caller, valid
	return c.spend()
}

// admitPass lets in a sandbox's access token.
func (c *call) admitPass() error {
	if port := c.r.Header.Get("E2b-Sandbox-Port"); port != "" && port != envdPort {
		// What it serves would be a document on the manager's origin.
		return errUnsupported("reaching a port by a header")
	}
	return c.enter(c.r.Header.Get("E2b-Sandbox-Id"), auth.DoorWork, c.r.Header.Get("X-Access-Token"))
}

// enter takes a pass in place of the key, for one sandbox that is running.
func (c *call) enter(name string, door auth.Door, pass string) error {
	caller, valid, err := c.Service.ShowPass(name, door, pass)
	if api.IsCode(err, api.CodeNotFound) {
		return errGone()
	} else if err != nil {
		return err
	}
	c.caller, c.valid = caller, valid
	if err := c.spend(); err != nil {
		return err
	}
	if c.box, err = c.Service.Lease(caller, name); err != nil || c.box.State != api.Running {
		return errGone()
	}
	return nil
}

func (c *call) spend() error {
	seconds, err := c.caller.Spend(time.Now())
	if err != nil {
		c.Service.NoteRateLimit()
		c.w.Header().Set("Retry-After", strconv.Itoa(seconds))
	}
	return err
}

// Read reads the body, and bounds each pause. A deadline that was set after its end would cancel the request.
func (c *call) Read(p []byte) (int, error) {
	if c.bodyEnded {
		return 0, io.EOF
	}
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	_ = c.control.SetReadDeadline(time.Now().Add(bodyPause))
	n, err := c.r.Body.Read(p)
	c.bodyEnded = errors.Is(err, io.EOF)
	return n, err
}

func (c *call) drain() {
	if !c.bodyEnded {
		_ = c.control.SetReadDeadline(time.Now().Add(2 * time.Second))
		_, _ = io.CopyN(io.Discard, c.r.Body, maxDrained)
	}
}

func (c *call) readBody() ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(c, maxBody+1))
	switch {
	case err != nil:
		return nil, errInvalid("the request's body did not arrive whole").Hintf("Send it again, with no pause of a minute.")
	case len(data) > maxBody:
		return nil, api.Errorf(api.CodeTooLarge, "the request's body is over %d MiB", maxBody>>20).Hintf("Send input in pieces, or write it to a file.")
	}
	return data, nil
}

// decode refuses a field that it does not know, since that may ask for less access than the sandbox would get.
func decode(data []byte, into any) error {
	if data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\ufeff"))); len(data) == 0 {
		return nil
	}
	if !utf8.Valid(data) || !json.Valid(data) {
		return errInvalid("the request's body is not JSON in UTF-8").Hintf("Use E2B's SDK.")
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return errInvalid("Draftbox cannot take this request: %.200s", err.Error()).Hintf("Leave that option out, or give it the type that E2B's SDK asks for.")
	}
	return nil
}

func (c *call) readJSON(into any) error {
	data, err := c.readBody()
	if err != nil {
		return err
	}
	return decode(data, into)
}

// reply sends value as JSON, unless it is nil.
func (c *call) reply(status int, value any) error {
	if value == nil {
		c.w.WriteHeader(status)
		return nil
	}
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	c.w.Header().Set("Content-Type", "application/json")
	c.w.WriteHeader(status)
	_, _ = c.w.Write(data)
	return nil
}
