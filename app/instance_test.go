package main

import (
	"context"
	"os"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/paths"
)

func claimed(t *testing.T, home paths.Home) *instance {
	t.Helper()
	only, _, err := claim(t.Context(), home, "")
	if only == nil {
		t.Fatalf("the home was not claimed: %v", err)
	}
	t.Cleanup(only.release)
	return only
}

func TestOneAppToAHome(t *testing.T) {
	home := paths.Home{State: t.TempDir()}
	// As an app that crashed leaves it.
	if err := os.WriteFile(home.AppSocket(), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	first := claimed(t, home)
	claimed(t, paths.Home{State: t.TempDir()})

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if second, _, err := claim(ended, home, ""); second != nil || !api.IsCode(err, api.CodeUnavailable) {
		t.Errorf("beside an app that does not answer: got %v, %v", second, err)
	}

	routes := make(chan string, 1)
	if err := first.listen(func(route string) { routes <- route }); err != nil {
		t.Fatal(err)
	}
	if _, taken := handOver(t.Context(), home, "https://example.com"); taken {
		t.Errorf("it took %q for a route", <-routes)
	}
	for _, want := range []string{"/sandboxes/box?a=b", "", "/" + strings.Repeat("a", longestRoute-1)} {
		if second, version, err := claim(t.Context(), home, want); second != nil || version != api.Version || err != nil || <-routes != want {
			t.Errorf("%.50q was not handed over: %v, %v", want, second, err)
		}
	}

	first.stopListening()
	go first.release()
	claimed(t, home)
}

func TestRoutes(t *testing.T) {
	for _, args := range [][]string{{""}, {"box"}, {"--help"}, {"//example.com"}, {`/\example.com`}, {"/a\n/b"}, {"/a", "/b"}, {"/" + strings.Repeat("a", longestRoute)}} {
		if _, err := routeOf(args); !api.IsCode(err, api.CodeInvalidRequest) {
			t.Errorf("%.50q: got %v", args, err)
		}
	}
	first := firstRoute{route: "/old"}
	if !first.replace("/new") || first.take() != "/new" || first.replace("/late") || first.take() != "" {
		t.Error("the page must get, once, the last route given before it asked")
	}
}
