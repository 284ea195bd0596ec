package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/draftbox-dev/draftbox/e2e/harness"
)

// e2bTemplates gives the world the profiles and images that testdata/e2b names.
func e2bTemplates(w *harness.World) {
	for name, text := range map[string]string{
		"careful": "extends: standard\ncommands:\n  ask: [touch]\n",
		"brief":   "extends: standard\ntimeout: 300ms\ndisk: 16m\n",
		"broken":  "net: sometimes\n",
	} {
		w.Write(filepath.Join(w.Paths().Profiles(), name+".yaml"), text)
	}
	bash := map[string]string{}
	for _, path := range append(regexp.MustCompile(`/\S+`).FindAllString(w.Host("ldd", "/bin/bash").Must(), -1), "/bin/bash") {
		bash[path[1:]] = w.Read(path)
	}
	rootfsImport(w, "bare", runtime.GOARCH, v1.Config{}, bash)
	rootfsImport(w, "furnished", runtime.GOARCH, v1.Config{}, map[string]string{"home/user/shipped": "in the image"})
}

func TestE2BProgramsRunUnchanged(t *testing.T) {
	t.Parallel()
	w := harness.New(t, harness.User, harness.WithToolchains())
	e2bTemplates(w)
	tests := filepath.Join(w.Dir, "tests")
	w.Copy(filepath.Join("testdata", "e2b"), tests)
	copyTool(t, strings.TrimSpace(outputAtRoot(t, nil, "build/agents.sh", "e2b"))+"/node_modules", filepath.Join(tests, "node_modules"))

	result := w.Shell(`eval "$(draftbox endpoint --e2b)" && exec node --test-reporter=spec "$TESTS/sdk.test.mjs"`).
		Env("TESTS="+tests, "CANARY="+w.Write(filepath.Join(w.Home, "canary"), "the user's")).Within(5 * time.Minute).Run()
	if result.Code != 0 || !regexp.MustCompile(`pass [1-9]\d+\n`).MatchString(result.Stdout) {
		t.Fatalf("exit code %d\n%s\n%s", result.Code, result.Stdout, result.Stderr)
	}
	t.Log(result.Stdout)
	e2bKeysAreReused(t, w)
}

func e2bKeysAreReused(t *testing.T, w *harness.World) {
	key := func(flags ...string) string {
		var vars map[string]string
		w.CLI(append([]string{"endpoint", "--e2b", "--json"}, flags...)...).JSON(&vars)
		return vars["E2B_API_KEY"]
	}
	first, endpoint := key(), w.Endpoint()
	want := "export E2B_API_KEY='" + first + "'\nexport E2B_API_URL='" + endpoint + "/e2b'\nexport E2B_SANDBOX_URL='" + endpoint + "/e2b/envd'\n"
	if got := w.MustDraftbox("endpoint", "--e2b"); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if info, err := os.Stat(w.Paths().E2BKeys()); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the keys are not private: %v, %v", info, err)
	}
	wider := key("--profile", "dev")
	if wider == first || wider != key("--profile", "DEV") || first != key() {
		t.Error("each ceiling must keep a key of its own")
	}
	if made := w.HTTP("").Do("POST", "/e2b/v2/sandboxes", apiObject{"templateID": "dev"}, "X-Api-Key: "+wider); made.Status != 201 {
		t.Errorf("the wider key was refused its own profile: %s", made)
	}
	w.MustDraftbox("token", "rm", apiWant(t, w.HTTP(first).Do("GET", "/v1/info", nil), 200)["token_id"].(string))
	if next := key(); next == first || !strings.HasPrefix(next, "dbx_") {
		t.Error("a revoked key must give way to a new one")
	}
	approvalResult(t, w.Draftbox("endpoint", "--e2b", "--profile", "absent"), 1, "no profile named")
	approvalResult(t, w.Draftbox("endpoint", "--profile", "dev"), 1, "only with --e2b")
	w.Write(w.Paths().E2BKeys(), `{"v": 2}`)
	approvalResult(t, w.Draftbox("endpoint", "--e2b"), 1, "newer Draftbox")
}
