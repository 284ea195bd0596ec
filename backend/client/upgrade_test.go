package client

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/paths"
)

func served(t *testing.T, handler http.HandlerFunc) paths.Home {
	home := paths.Home{State: t.TempDir()}
	listener, err := paths.Listen(home.Socket())
	if err != nil {
		t.Fatal(err)
	}
	server := &http.Server{Handler: handler}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
	return home
}

func TestTheFirstReleaseIsKeptAndNamed(t *testing.T) {
	defer func(own string) { api.Version = own }(api.Version)
	api.Version = "0.1.0"
	home := served(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/v1/info" {
			t.Errorf("it has no route %s", r.URL.Path)
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"version": "c7ae455", "pid": os.Getpid()})
	})
	if leaves, err := Displace(t.Context(), home, false); leaves || !api.IsCode(err, api.CodeWrongState) || !strings.Contains(err.Error(), "c7ae455") {
		t.Errorf("got %v, %v", leaves, err)
	}
	if leaves, err := Displace(t.Context(), home, true); leaves || !api.IsCode(err, api.CodeConflict) {
		t.Errorf("with a process that is no manager: got %v, %v", leaves, err)
	}
}

func TestOnlyWhatALeavingManagerRefusedIsSentAgain(t *testing.T) {
	for header, want := range map[string]int32{api.LeavingHeader: 2, "Retry-After": 1} {
		var tries atomic.Int32
		c := IfRunning(served(t, func(w http.ResponseWriter, r *http.Request) {
			if body, _ := io.ReadAll(r.Body); !strings.Contains(string(body), "INT") {
				t.Errorf("the body is %q", body)
			}
			if tries.Add(1) == 1 {
				w.Header().Set(header, "1")
				w.WriteHeader(http.StatusTooManyRequests)
			}
		}))
		if err := c.Signal(t.Context(), "run_1", "INT"); tries.Load() != want || (err == nil) != (want == 2) {
			t.Errorf("after %s: %d tries, and %v", header, tries.Load(), err)
		}
		c.Close()
	}
}
