package e2b

import (
	"maps"
	"net/http"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// The codes that only this face raises.
const (
	codeGone     api.Code = "sandbox_gone"
	codeExists   api.Code = "exists"
	codeTimeout  api.Code = "timeout"
	codeLost     api.Code = "output_lost"
	codeStepFail api.Code = "command_failed"
)

// spelling is a failure as HTTP and as Connect name it. The SDK picks its error's class by these.
type spelling struct {
	status  int
	connect string
}

func spell(code api.Code) spelling {
	switch code {
	case api.CodeInvalidRequest, api.CodeInvalidProfile, "invalid_workdir":
		return spelling{http.StatusBadRequest, "invalid_argument"}
	case api.CodeUnauthorized:
		return spelling{http.StatusUnauthorized, "unauthenticated"}
	case api.CodeForbidden, api.CodePolicy:
		return spelling{http.StatusForbidden, "permission_denied"}
	case api.CodeNotFound:
		return spelling{http.StatusNotFound, "not_found"}
	case codeExists:
		return spelling{http.StatusConflict, "already_exists"}
	case api.CodeTooLarge:
		return spelling{http.StatusRequestEntityTooLarge, "out_of_range"}
	case api.CodeRateLimited, api.CodeQueueFull, api.CodeOverloaded:
		return spelling{http.StatusTooManyRequests, "resource_exhausted"}
	case api.CodeInternal:
		return spelling{http.StatusInternalServerError, "internal"}
	case codeLost:
		return spelling{http.StatusInternalServerError, "data_loss"}
	case api.CodeUnsupported:
		return spelling{http.StatusNotImplemented, "unimplemented"}
	case codeGone:
		return spelling{http.StatusBadGateway, "unavailable"}
	case api.CodeUnavailable, api.CodeMachineUnreachable:
		// The SDK takes "unavailable" to mean that the sandbox is gone, and drops the message.
		return spelling{http.StatusServiceUnavailable, "aborted"}
	case codeTimeout:
		return spelling{http.StatusGatewayTimeout, "deadline_exceeded"}
	case api.CodeDiskFull, api.CodeDiskCap, "disk_limit":
		return spelling{http.StatusInsufficientStorage, "failed_precondition"}
	}
	// Not 409, which the SDK takes for a sandbox that was paused already.
	return spelling{http.StatusUnprocessableEntity, "failed_precondition"}
}

func errInvalid(format string, args ...any) *api.Error {
	return api.Errorf(api.CodeInvalidRequest, format, args...)
}

func errGone() *api.Error {
	return api.Errorf(codeGone, "the sandbox is paused or gone, or this is not its access token").Hintf("Connect to it, or make another.")
}

func errUnsupported(what string) *api.Error {
	return api.Errorf(api.CodeUnsupported, "Draftbox does not support %s", what).Hintf("Its docs/e2b.md says what to use instead.")
}

// refuse answers what has no route.
func (c *call) refuse() error {
	parts := strings.Split(strings.TrimPrefix(c.r.URL.Path, api.E2BPath+"/"), "/")
	for _, part := range parts {
		switch part {
		case "templates", "snapshots", "volumes", "secrets":
			return errUnsupported("E2B's " + part)
		case "fork":
			return errUnsupported("E2B's forks")
		case "network":
			return errUnsupported("changing a sandbox's network through E2B")
		}
	}
	return errUnsupported(c.r.Method + " " + clip(c.r.URL.Path))
}

func clip(text string) string { return strings.ToValidUTF8(text[:min(len(text), 100)], "") }

// fail answers in the shape that the caller reads: a stream's end, a Connect error or a plain one.
func (c *call) fail(err error) {
	problem := c.Public(c.r.Context(), c.explain(err))
	spelt, message := spell(problem.Code), sentence(problem.Detail, problem.Hint)
	maps.Copy(c.w.Header(), problem.GetHeaders())
	c.drain()
	switch {
	case c.isStream():
		_ = c.sendFrame(endFlag, object{"error": object{"code": spelt.connect, "message": message}})
	case c.r.Header.Get("Connect-Protocol-Version") != "":
		_ = c.reply(spelt.status, object{"code": spelt.connect, "message": message})
	default:
		_ = c.reply(spelt.status, object{"code": spelt.status, "message": message})
	}
}

// explain prefers the end of the key or of the sandbox to whatever that broke.
func (c *call) explain(err error) error {
	if c.valid.Err() != nil {
		return api.Errorf(api.CodeUnauthorized, "the key was revoked or expired during the request").Hintf("Get another with `draftbox endpoint --e2b`.")
	}
	if c.box.ID != "" {
		if now, gone := c.Service.Lease(c.caller, c.box.ID); gone != nil || now.State != api.Running || api.IsCode(err, api.CodeWrongState) {
			return errGone()
		}
	}
	if c.r.Context().Err() != nil && c.Ctx.Err() == nil {
		// That is how a watch ends, and no failure of the manager's.
		return errInvalid("the caller left before the end")
	}
	return err
}

func sentence(cause, hint string) string {
	return strings.TrimSpace(strings.TrimSuffix(cause, ".") + ". " + hint)
}
