package server

import (
	"net/http"
	"sync"

	"github.com/labstack/echo/v4"

	"github.com/draftbox-dev/draftbox/backend/server/e2b"
)

// divertE2B hands over the requests of E2B's SDK, whose keys, bodies and errors are not the API's.
func (s *Server) divertE2B() echo.MiddlewareFunc {
	face := sync.OnceValue(func() http.Handler {
		return e2b.New(e2b.Parts{
			Service: s.service, Ctx: s.ctx, Port: s.port, Public: s.fail,
			CheckSource: func(r *http.Request) error { return s.checkSource(r, r.Context().Value(socketKey{}) == true) },
		})
	})
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			if !e2b.Takes(c.Request(), s.port) {
				return next(c)
			}
			face().ServeHTTP(c.Response(), c.Request())
			return nil
		}
	}
}
