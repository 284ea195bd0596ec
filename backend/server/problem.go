package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/store"
)

// Huma has no other way to set these.
func init() {
	huma.NewError = requestProblem
	huma.DefaultArrayNullable = false
	// Or the decoder could take a value that was never validated.
	huma.ValidateStrictCasing = true
}

const maxProblems = 10

// requestProblem words what huma finds wrong with a request. It leaves out the
// values, which may be secret.
func requestProblem(status int, message string, causes ...error) huma.StatusError {
	hint := "Send JSON as /openapi.json describes it."
	if status == http.StatusUnsupportedMediaType {
		hint = "Send JSON, with `Content-Type: application/json`."
	}
	var details []string
	for _, cause := range causes[:min(len(causes), maxProblems)] {
		if detail, ok := errors.AsType[*huma.ErrorDetail](cause); ok {
			details = append(details, fmt.Sprintf("%.100s: %.200s", detail.Location, detail.Message))
		} else if cause != nil {
			details = append(details, cause.Error())
		}
	}
	if len(details) > 0 {
		message = strings.Join(details, "; ")
	}
	return withStatus(status, api.Errorf(api.CodeInvalidRequest, "%s", message).Hintf("%s", hint))
}

func withStatus(status int, e *api.Error) *api.Error {
	e.Status, e.Title = status, http.StatusText(status)
	return e
}

// public returns what the caller is told, and logs a cause that is not for them.
func (s *Server) public(ctx context.Context, err error) *api.Error {
	if known, ok := errors.AsType[*api.Error](err); ok {
		return known
	}
	if routing, ok := errors.AsType[*echo.HTTPError](err); ok {
		code := api.CodeInvalidRequest
		if routing.Code == http.StatusNotFound {
			code = api.CodeNotFound
		}
		return withStatus(routing.Code, api.Errorf(code, "there is no such route, or not with this method").Hintf("See /openapi.json."))
	}
	if errors.Is(err, context.Canceled) {
		return api.Errorf(api.CodeUnavailable, "the request was cut short: the manager is stopping").Hintf("Try again.")
	}
	s.log.ErrorContext(ctx, "a request failed", "error", err)
	if store.IsFull(err) {
		// No 4xx, which would say that nothing was changed.
		return withStatus(http.StatusInsufficientStorage, api.Errorf(api.CodeDiskFull, "the disk is full").Hintf("Free some space, and try again."))
	}
	return api.Errorf(api.CodeInternal, "the manager failed").Hintf("The cause is in %s.", s.service.Home.Log())
}

func (s *Server) writeProblem(err error, c echo.Context) {
	if c.Response().Committed {
		return
	}
	problem := s.fail(c.Request().Context(), err)
	maps.Copy(c.Response().Header(), problem.GetHeaders())
	body, _ := json.Marshal(problem)
	// With a length, the caller has all of it while a refused body is still drained.
	c.Response().Header().Set(echo.HeaderContentLength, strconv.Itoa(len(body)+1))
	_ = c.Blob(problem.Status, problem.ContentType(""), append(body, '\n'))
}
