package server

import (
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/draftbox-dev/draftbox/backend/api"
)

const maxPath = 4095

// pathLimits holds, by JSON name, the longest text of each field of a body that names paths.
var pathLimits = map[string]int{
	"path": maxPath, "paths": maxPath, "project": maxPath, "projects": maxPath, "workdir": maxPath, "profile": maxPath,
	"include": maxPath, "artifacts": maxPath, "to": maxPath, "target": maxPath, "mounts": 2*maxPath + len("::ro"),
}

func errLongPath(where string) error {
	return api.Errorf(api.CodeInvalidRequest, "%s: a path is over %d bytes", where, maxPath).Hintf("Nothing has such a path. Check how it was escaped.")
}

// checkAddress refuses a name or a path that nothing has, before a route looks for it.
func checkAddress(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		if hasLongPath(c.Request()) {
			return errLongPath("the URL")
		}
		return next(c)
	}
}

func hasLongPath(r *http.Request) bool {
	long := func(path string) bool { return len(path) > maxPath }
	return long(r.URL.Path) || long(r.URL.RawQuery) && slices.ContainsFunc(r.URL.Query()["path"], long)
}

// checkPaths does the same for a decoded request, or a part of one that lies in the named field.
func checkPaths(v reflect.Value, field string) (err error) {
	switch v.Kind() {
	case reflect.String:
		if limit := pathLimits[field]; limit > 0 && v.Len() > limit {
			return errLongPath(field)
		}
	case reflect.Pointer:
		return checkPaths(v.Elem(), field)
	case reflect.Slice:
		if pathLimits[field] > 0 || v.Type().Elem().Kind() == reflect.Struct {
			for i := 0; i < v.Len() && err == nil; i++ {
				err = checkPaths(v.Index(i), field)
			}
		}
	case reflect.Struct:
		for i := 0; i < v.NumField() && err == nil; i++ {
			if f := v.Type().Field(i); f.IsExported() {
				name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
				err = checkPaths(v.Field(i), name)
			}
		}
	}
	return err
}
