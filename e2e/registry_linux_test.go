package e2e

import (
	"io"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

func registryHandler() http.Handler { return registry.New(registry.Logger(log.New(io.Discard, "", 0))) }

// registryServe returns the address of an empty registry on loopback.
func registryServe(t *testing.T) string {
	return "127.0.0.1:" + egressHTTP(t, registryHandler().ServeHTTP)
}

// registryFillRoutes gives the routes of images something to act on.
func registryFillRoutes(t *testing.T, owner *harness.Caller, routes map[string]apiRoute) {
	archive, there := string(rootfsTar(map[string]string{"etc/hello": "hello"})), registryServe(t)+"/team/kept"
	for _, name := range []string{"kept", "doomed"} {
		apiWant(t, owner.Do("POST", "/v1/images/import?name="+name, archive), 200)
	}
	push := apiObject{"name": "kept", "to": there}
	if r := owner.Do("POST", "/v1/images/push", push); r.Status != http.StatusNoContent {
		t.Fatal(r)
	}
	for spec, body := range map[string]any{"POST /v1/images/import": archive, "POST /v1/images/pull": apiObject{"name": there}, "POST /v1/images/push": push} {
		routes[spec] = apiRoute{routes[spec].roles, body}
	}
}

func TestRegistryImagesComeAndGo(t *testing.T) {
	t.Parallel()
	harness.Each(t, func(t *testing.T, w *harness.World) {
		var stalls atomic.Bool
		backend := registryHandler()
		host := "127.0.0.1:" + egressHTTP(t, func(out http.ResponseWriter, r *http.Request) {
			switch user, password, _ := r.BasicAuth(); {
			case user != "me" || password != "made-up":
				out.Header().Set("WWW-Authenticate", `Basic realm="test"`)
				out.WriteHeader(http.StatusUnauthorized)
			case stalls.Load() && strings.Contains(r.URL.Path, "/blobs/"):
				<-r.Context().Done()
			default:
				backend.ServeHTTP(out, r)
			}
		})
		there := host + "/team/tools:1"
		refused := func(want string, args ...string) {
			t.Helper()
			wantRefusal(t, w.Draftbox(args...), 1, want)
		}
		images := func() (list []api.Image) {
			w.CLI("image", "ls", "--json").JSON(&list)
			return list
		}
		w.Repo(map[string]string{"a.txt": "one\n"})
		rootfs := w.Write("../rootfs.tar", string(rootfsTar(map[string]string{"./etc/hello": "hello"})))

		var mine, again api.Image
		w.CLI("image", "import", rootfs, "mine:latest", "--json").JSON(&mine)
		if mine.Name != "mine" || mine.Layers != 1 || mine.Source != "import" {
			t.Errorf("imported %+v", mine)
		}
		refused("could lead out", "image", "import", w.Write("../bad.tar", string(rootfsTar(map[string]string{"../out": ""}))), "bad")
		refused("no such file", "image", "import", "missing.tar", "bad")
		refused("own system folders", "image", "import", rootfs, "host")
		refused("docker login "+host, "image", "push", "mine", there)
		w.Write(filepath.Join(w.Home, ".docker/config.json"), `{"auths": {"`+host+`": {"auth": "bWU6bWFkZS11cA=="}}}`)
		w.MustDraftbox("image", "push", "mine", there)

		saved := w.Write("../saved.tar", "old")
		refused("there is no image absent", "image", "export", "absent", saved)
		if left, _ := filepath.Glob(w.Path("../.draftbox-*")); w.Read(saved) != "old" || len(left) > 0 {
			t.Errorf("a failed export changed the file, or left %q", left)
		}
		w.MustDraftbox("image", "export", "mine", saved)
		w.MustDraftbox("image", "rm", "mine")
		if blobs, _ := os.ReadDir(filepath.Join(w.Paths().Images(), "sha256")); len(blobs) > 0 || len(images()) > 0 {
			t.Errorf("rm left %v", blobs)
		}

		stalls.Store(true)
		pull := w.CLI("image", "pull", there).StartPTY()
		pull.Expect("pulling " + there)
		pull.Send("\x03")
		pull.Wait()
		stalls.Store(false)
		if w.CLI("image", "pull", there, "--json").JSON(&again); again.Digest != mine.Digest || again.Name != there {
			t.Errorf("pushed %+v, and pulled %+v", mine, again)
		}

		script := "mkdir ../layout && tar -C ../layout -xf ../saved.tar && draftbox image import ../layout folder && gzip < ../saved.tar | draftbox image import - piped"
		if r := w.Shell(script).Run(); r.Code != 0 || r.Stdout != "folder\npiped\n" {
			t.Errorf("%s", r)
		}
		var file api.ProjectFile
		if w.CLI("init", "--rootfs", rootfs, "--json").JSON(&file); !file.Created || !file.Trusted || !strings.Contains(file.Profile.Image, "-rootfs:") {
			t.Errorf("init wrote %+v", file)
		}
		w.EndManager()
		var disk api.Disk
		w.CLI("disk", "--json").JSON(&disk)
		list := images()
		for _, image := range list {
			if image.Digest != mine.Digest {
				t.Errorf("%+v is not the image that was imported first", image)
			}
		}
		if len(list) != 4 || disk.ImageBytes != mine.Bytes || disk.TotalBytes < mine.Bytes {
			t.Errorf("the images are %+v, and the disk has %+v", list, disk)
		}

		w.MustDraftbox("disk", "--cap", "1m")
		if r := w.Shell("cd .. && head -c 2000000 /dev/urandom > noise && tar -c noise | draftbox image import - large").Run(); r.Code != 1 || !strings.Contains(r.Stderr, "its cap is 1 MiB") {
			t.Errorf("past the cap: %s", r)
		}
	})
}
