//go:build linux

package harness

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/paths"
)

// standInProgram returns the path of the stand-in as limactl, with itself as ssh beside it.
var standInProgram = sync.OnceValues(func() (string, error) {
	dir := filepath.Join(suite.dir, "standin")
	limactl := filepath.Join(dir, "limactl")
	err := goBuild("0", "-o", limactl, module+"/e2e/standin")
	if err == nil {
		err = os.Symlink("limactl", filepath.Join(dir, "ssh"))
	}
	if err == nil {
		_, err = output(exec.Command("chmod", "-R", "a+rX", dir))
	}
	return limactl, err
})

// WithStandIn gives a world the machine lima, as its default, with e2e/standin
// in place of limactl and ssh. Its guest sees none of the world's files.
func WithStandIn() Option {
	return func(w *World) {
		limactl, err := standInProgram()
		w.check(err)
		w.Setenv("DRAFTBOX_LIMACTL", limactl)
		w.Setenv("STANDIN_DIR", w.Mkdir(filepath.Join(w.Dir, "standin")))
		w.Setenv("STANDIN_HIDE", w.Dir)
		w.Setenv(api.MachineVar, api.MachineLima)
		// This comes before the world's own end, which allows no process to be left.
		w.t.Cleanup(func() {
			for _, name := range []string{"hold-download", "hold-boot", "hold-provision", "root"} {
				w.StandIn().Off(name)
			}
			if dir := w.StandIn().Instance(); readOrEmpty(dir+"/lima.yaml") != "" {
				w.CLI("shutdown").In("/").Env(paths.HomeVar + "=" + w.State).Run()
				w.Host(limactl, "stop", "--force", filepath.Base(dir)).In("/").Env("LIMA_HOME=" + filepath.Dir(dir)).Run()
			}
		})
	}
}

// StandIn works the switches of a world's stand-in, which e2e/standin lists.
type StandIn struct{ w *World }

// StandIn is for a world that was made [WithStandIn].
func (w *World) StandIn() StandIn { return StandIn{w} }

func (s StandIn) file(name string) string { return filepath.Join(s.w.Getenv("STANDIN_DIR"), name) }

// On turns a switch on.
func (s StandIn) On(name string) { s.Set(name, "") }

// Set turns on a switch that holds a value.
func (s StandIn) Set(name, value string) { s.w.Write(s.file(name), value) }

// Off turns a switch off.
func (s StandIn) Off(name string) { os.Remove(s.file(name)) }

// Calls counts the calls so far that start with prefix, as "limactl start".
func (s StandIn) Calls(prefix string) int {
	return strings.Count("\n"+readOrEmpty(s.file("calls")), "\n"+prefix)
}

// Instance is Lima's folder for the VM.
func (s StandIn) Instance() string {
	if moved, _ := filepath.Glob(filepath.Join(s.w.Home, paths.Annex, "*", "draftbox")); len(moved) > 0 {
		return moved[0]
	}
	return filepath.Join(s.w.Paths().Machine(api.MachineLima), "draftbox")
}

// Guest is the folder of the VM's guest, as this computer sees it.
func (s StandIn) Guest() string { return filepath.Join(s.Instance(), "disk", ".draftbox", "guest") }

// PowerCut kills the VM, behind the manager's back.
func (s StandIn) PowerCut() {
	s.w.t.Helper()
	pid, err := strconv.Atoi(strings.TrimSpace(s.w.Read(filepath.Join(s.Instance(), "ha.pid"))))
	s.w.check(err)
	s.w.Kill(pid)
}
