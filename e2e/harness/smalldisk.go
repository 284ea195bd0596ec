//go:build linux

package harness

import (
	"fmt"
	"path/filepath"
)

// A SmallDisk is a tmpfs that holds a world's Home and State, in a mount namespace of its own.
type SmallDisk struct {
	w   *World
	dir string
}

// MoveToSmallDisk needs an ordinary user's world in which Draftbox has not run. From
// then on its commands and its client see the disk, and its file helpers do not.
func (w *World) MoveToSmallDisk(mebibytes int) SmallDisk {
	w.t.Helper()
	dir := w.Mkdir(filepath.Join(w.Dir, "disk"))
	holder := w.Host("unshare", "--mount", "--map-current-user", "--keep-caps", "sh", "-ec", `mount -t tmpfs -o "size=$0m" small "$1"
for folder in "$2" "$3"; do cp -a "$folder" "$1"; mount --bind "$1/${folder##*/}" "$folder"; done
echo ready; exec cat`, fmt.Sprint(mebibytes), dir, w.Home, w.State).Within(20 * Patience).Start()
	holder.Expect("ready")
	w.enter = fmt.Sprintf(`nsenter --target %d --user --mount --preserve-credentials env -C "$PWD" `, holder.PID())
	w.root = fmt.Sprintf("/proc/%d/root", holder.PID())
	w.t.Cleanup(func() {
		if w.t.Failed() {
			w.t.Logf("--- the logs on the small disk\n%s\n%s", tail(w.ManagerLog()), tail(w.GuestLog()))
		}
		w.CLI("shutdown").In("/").Must()
	})
	return SmallDisk{w, dir}
}

// Path returns where the test itself can read a file of the world.
func (d SmallDisk) Path(path string) string { return d.w.root + path }

// Leaving takes all of the disk but so many KiB during do.
func (d SmallDisk) Leaving(kibibytes int, do func()) {
	d.w.t.Helper()
	// Taking all first also takes what is freed in the background meanwhile.
	d.w.Shell(fmt.Sprintf("fallocate -l $(($(stat -f -c '%%a * %%S' .) - 1048576)) filler; ! cat /dev/zero >>filler && truncate -s -%dK filler", kibibytes)).In(d.dir).Must()
	defer func() { d.w.Host("rm", "filler").In(d.dir).Must() }()
	do()
}
