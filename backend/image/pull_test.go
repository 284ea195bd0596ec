package image

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	mock "github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"github.com/google/go-containerregistry/pkg/v1/validate"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// interceptor reports whether it has answered.
type interceptor func(http.ResponseWriter, *http.Request) bool

type testRegistry struct {
	*httptest.Server
	host  string
	first atomic.Value
}

func newRegistry(t *testing.T) *testRegistry {
	r, backend := &testRegistry{}, mock.New(mock.Logger(log.New(io.Discard, "", 0)))
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if first, _ := r.first.Load().(interceptor); first == nil || !first(w, request) {
			backend.ServeHTTP(w, request)
		}
	}))
	t.Cleanup(r.Close)
	r.host = r.Listener.Addr().String()
	return r
}

// intercept comes before the registry for paths that hold part.
func (r *testRegistry) intercept(part string, first interceptor) {
	r.first.Store(interceptor(func(w http.ResponseWriter, request *http.Request) bool {
		return strings.Contains(request.URL.Path, part) && first(w, request)
	}))
}

func (r *testRegistry) put(t *testing.T, path string, image remote.Taggable) string {
	succeed(t, remote.Push(must(name.ParseReference(r.host+"/"+path)), image))
	return r.host + "/" + path
}

func answer(status int, body []byte) interceptor {
	return func(w http.ResponseWriter, _ *http.Request) bool {
		w.WriteHeader(status)
		_, _ = w.Write(body)
		return true
	}
}

func layerDigest(image v1.Image, i int) string { return must(image.Manifest()).Layers[i].Digest.Hex }

func TestPullChoosesAPlatformAndPushSendsOCI(t *testing.T) {
	s, r := newStore(t), newRegistry(t)
	ref := r.put(t, "multi:1", indexOf(build("arm64", file("f", "arm")), build("amd64", file("f", "amd"))))
	for _, c := range [][2]string{{"", "amd"}, {"Linux/aarch64/v8", "arm"}} {
		if got := contentOf(t, s, must(s.Pull(t.Context(), ref, c[0]))); got != "f:644="+c[1] {
			t.Errorf("platform %q has %q", c[0], got)
		}
	}
	_, err := s.Pull(t.Context(), ref, "linux/riscv64")
	wantRefusal(t, err, api.CodeUnsupported, `["linux/arm64" "linux/amd64"]`)
	_, err = s.Pull(t.Context(), r.put(t, "single", build("arm64", file("f", "1"))), "")
	wantRefusal(t, err, api.CodeUnsupported, `["linux/arm64"]`)
	_, err = s.Pull(t.Context(), ref, "windows/amd64")
	wantRefusal(t, err, api.CodeInvalidRequest, "platform")

	image := must(s.Ensure(t.Context(), ref, "amd64"))
	must(s.Push(t.Context(), ref, r.host+"/team/copy"))
	pushed := must(remote.Image(must(name.ParseReference(r.host + "/team/copy"))))
	if succeed(t, validate.Image(pushed)); must(pushed.Digest()).String() != image.Digest || must(pushed.MediaType()) != types.OCIManifestSchema1 {
		t.Errorf("pushed %s for %+v", must(pushed.RawManifest()), image)
	}
	if pinned := must(s.Pull(t.Context(), r.host+"/team/copy@"+image.Digest, "")); pinned.Digest != image.Digest || image.Arch != "amd64" {
		t.Errorf("by digest: %+v", pinned)
	}
	_, err = s.Push(t.Context(), ref, "bare")
	wantRefusal(t, err, api.CodeInvalidRequest, "no registry")

	r.Close()
	must(s.Ensure(t.Context(), ref, "amd64"))
	_, err = s.Pull(t.Context(), ref, "")
	wantRefusal(t, err, api.CodeRegistryUnreachable, "HTTPS_PROXY")
}

func TestAFailedPullSaysWhyAndLeavesNothing(t *testing.T) {
	s, r := newStore(t), newRegistry(t)
	image := build("amd64", file("f", "1"), file("g", "2"))
	ref, manifest := r.put(t, "a", image), must(image.Manifest())
	for _, c := range []struct {
		part   string
		answer interceptor
		code   api.Code
		want   string
	}{
		{layerDigest(image, 1), answer(200, make([]byte, manifest.Layers[1].Size)), api.CodeInvalidImage, "does not match its digest"},
		{manifest.Config.Digest.Hex, answer(200, make([]byte, manifest.Config.Size)), api.CodeInvalidImage, "does not match its digest"},
		{"/manifests/", answer(200, bytes.Repeat([]byte(" "), maxDocument+1)), api.CodeTooLarge, "over 4 MiB"},
		{"/manifests/", answer(200, []byte("<html>")), api.CodeInvalidImage, "not valid"},
		{"/manifests/", answer(404, nil), api.CodeNotFound, "tag"},
		{"/manifests/", answer(403, nil), api.CodeRegistryDenied, "docker login"},
		{"/manifests/", answer(429, nil), api.CodeRateLimited, "Try later"},
	} {
		r.intercept(c.part, c.answer)
		_, err := s.Pull(t.Context(), ref, "")
		wantRefusal(t, err, c.code, c.want)
	}
	r.first.Store(interceptor(nil))
	_, err := s.Pull(t.Context(), r.put(t, "bad", build("amd64", file("../f", ""))), "")
	wantRefusal(t, err, api.CodeInvalidImage, "lead out")
	s.Room = func(int64) error { return api.Errorf(api.CodeDiskCap, "full").Hintf("Make room.") }
	_, err = s.Pull(t.Context(), ref, "")
	if wantRefusal(t, err, api.CodeDiskCap, "full"); onDisk(s) > 0 || s.Bytes() != 0 || len(must(s.List())) > 0 {
		t.Errorf("%d files are left", onDisk(s))
	}
}

func TestPlainHTTPIsOnlyForLoopback(t *testing.T) {
	r := registry{transport: &http.Transport{Proxy: func(*http.Request) (*url.URL, error) { return nil, errors.New("it was about to be sent") }}}
	if _, err := r.RoundTrip(httptest.NewRequest(http.MethodGet, "http://registry.invalid/v2/", nil)); !errors.Is(err, errPlainHTTP) { //nolint:bodyclose // There is none.
		t.Error(err)
	}
}

func TestLoginsComeFromACredentialHelper(t *testing.T) {
	s, r, folder := newStore(t), newRegistry(t), t.TempDir()
	ref := r.put(t, "team/private", build("amd64", file("f", "1")))
	t.Setenv("DOCKER_CONFIG", folder)
	t.Setenv("PATH", folder)
	succeed(t, os.WriteFile(filepath.Join(folder, "config.json"), []byte(`{"credsStore": "scripted"}`), 0o600))
	// A public image needs no helper.
	must(s.Pull(t.Context(), ref, ""))
	r.intercept("/", func(w http.ResponseWriter, request *http.Request) bool {
		w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
		user, password, _ := request.BasicAuth()
		return user+":"+password != "me:made-up" && answer(401, nil)(w, request)
	})
	_, err := s.Pull(t.Context(), ref, "")
	wantRefusal(t, err, api.CodeRegistryDenied, "docker-credential-scripted")
	script := "#!/bin/sh\nread -r server\necho '{\"Username\": \"me\", \"Secret\": \"made-up\"}'\n"
	succeed(t, os.WriteFile(filepath.Join(folder, "docker-credential-scripted"), []byte(script), 0o700))
	must(s.Pull(t.Context(), ref, ""))
	must(s.Push(t.Context(), ref, ref+":again"))
}

func TestPullsShareTheirWorkAndCanBeCancelled(t *testing.T) {
	s, r := newStore(t), newRegistry(t)
	image := build("amd64", file("f", "1"), file("g", "2"))
	ref, twin := r.put(t, "a", image), r.put(t, "a:twin", image)
	var asked atomic.Int32
	proceed := make(chan struct{})
	r.intercept(layerDigest(image, 1), func(_ http.ResponseWriter, request *http.Request) bool {
		asked.Add(1)
		select {
		case <-proceed:
		case <-request.Context().Done():
		}
		return false
	})
	until := func(holds func() bool) {
		t.Helper()
		for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("waited in vain, with %+v", s.Transfers())
			}
		}
	}
	halfway := func(pulls int, requests int32) func() bool {
		return func() bool {
			list := s.Transfers()
			return len(list) == pulls && list[0].Bytes > 0 && list[0].Bytes < list[0].TotalBytes && list[pulls-1].TotalBytes > 0 && asked.Load() == requests
		}
	}
	start := func(ref string) (leave func()) {
		ctx, cancel := context.WithCancel(t.Context())
		ended := make(chan error)
		go func() {
			_, err := s.Pull(ctx, ref, "")
			ended <- err
		}()
		return func() {
			if cancel(); !errors.Is(<-ended, context.Canceled) {
				t.Error("a cancelled pull did not say so")
			}
		}
	}

	leave := start(ref)
	until(halfway(1, 1))
	if leave(); onDisk(s) > 0 || len(s.Transfers()) > 0 {
		t.Fatalf("a cancelled pull left %d files", onDisk(s))
	}

	leave = start(ref)
	until(halfway(1, 2))
	var others sync.WaitGroup
	for _, ref := range []string{ref, twin} {
		others.Go(func() { must(s.Pull(t.Context(), ref, "")) })
	}
	until(halfway(2, 2))
	until(func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		return s.pulls[ref+" linux/amd64"].waiting == 2
	})
	leave()
	succeed(t, s.Collect())
	close(proceed)
	others.Wait()
	if got := contentOf(t, s, must(s.Get(twin))); got != "f:644=1 | g:644=2" || asked.Load() != 2 || must(s.Get(ref)).Bytes != s.Bytes() {
		t.Errorf("%q took %d requests", got, asked.Load()-1)
	}
}
