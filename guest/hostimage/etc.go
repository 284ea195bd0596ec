//go:build linux

package hostimage

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// PerSandbox names the files of /etc that are links into PerSandboxDir.
var PerSandbox = []string{"passwd", "group", "hosts", "hostname", "gitconfig", "gitignore"}

// PerSandboxDir is where, in a sandbox, the caller puts the files of PerSandbox.
const PerSandboxDir = "/run/draftbox/etc"

// Nameserver is the address in the generated resolv.conf.
const Nameserver = "127.0.0.1"

const etcPrefix = "etc-"

// stamped are the paths whose change causes a new copy. Package managers and
// most editors replace files, which changes the folder too.
var stamped = []string{
	"", "ld.so.cache", "alternatives", "localtime", "static", "maven/settings.xml", "fonts/conf.d", "crypto-policies/config",
	"ssl/openssl.cnf", "ssl/certs", "ssl/certs/ca-certificates.crt", "pki/tls/certs/ca-bundle.crt",
}

// epoch is the part of the stamp that holds while this process runs. The boot's
// id discards copies that a power cut may have torn, which spares syncing them.
// The program's own file discards those made by other rules.
var epoch = sync.OnceValue(func() []byte {
	bootID, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return appendStamp(bootID, "/proc/self/exe")
})

// Etc returns a folder beneath cacheDir to bind read-only as a sandbox's /etc.
// It holds the public files of hostEtc that programs need, and some generated
// ones. It is made anew when hostEtc changes. Concurrent calls are safe.
func Etc(hostEtc, cacheDir string) (string, error) { return etc("", hostEtc, cacheDir) }

func etc(root, hostEtc, cacheDir string) (string, error) {
	stamp := append(append(make([]byte, 0, 1024), epoch()...), hostEtc...)
	for _, rel := range stamped {
		stamp = appendStamp(stamp, hostEtc+"/"+rel)
	}
	sum := sha256.Sum256(stamp)
	dir := filepath.Join(cacheDir, etcPrefix+hex.EncodeToString(sum[:8]))
	if isFolder(dir) {
		return dir, nil
	}
	source, err := filepath.EvalSymlinks(hostEtc)
	if err == nil {
		_, err = os.ReadDir(source)
	}
	if err != nil {
		return "", fmt.Errorf("read the machine's /etc: %w; it must be a folder that this user can list", err)
	}
	d := newDisk(root)
	d.etc = source
	if err := buildEtc(d, dir); err != nil {
		return "", fmt.Errorf("make the sandbox's /etc in %s: %w", cacheDir, err)
	}
	return dir, nil
}

func appendStamp(stamp []byte, p string) []byte {
	var st unix.Stat_t
	_ = unix.Stat(p, &st) // an absent file is stamped with zeros
	stamp = binary.LittleEndian.AppendUint64(stamp, st.Ino)
	stamp = binary.AppendVarint(stamp, st.Size)
	return binary.AppendVarint(stamp, st.Ctim.Nano())
}

func isFolder(p string) bool {
	info, err := os.Lstat(p)
	return err == nil && info.IsDir()
}

// buildEtc makes dir appear whole or not at all.
func buildEtc(d *disk, dir string) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return err
	}
	temp, err := os.MkdirTemp(filepath.Dir(dir), etcPrefix+"new-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(temp) }()
	c := &etcCopy{disk: d, out: temp}
	if err := c.copyFolder("", "/etc", nil); err != nil {
		return err
	}
	if err := c.generate(); err != nil {
		return err
	}
	// Losing a race to an equal copy is success.
	if err := os.Rename(temp, dir); err != nil && !isFolder(dir) {
		return err
	}
	return nil
}

// PruneEtc removes every copy in cacheDir but keep, a folder that Etc returned.
// Call it only when no sandbox runs and no call of Etc is under way.
func PruneEtc(cacheDir, keep string) error {
	entries, err := os.ReadDir(cacheDir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if name := entry.Name(); strings.HasPrefix(name, etcPrefix) && name != filepath.Base(keep) {
			// Rename first, so that a half-removed copy is never taken for a whole one.
			doomed := filepath.Join(cacheDir, name+".old")
			err = errors.Join(err, os.RemoveAll(doomed))
			if renameErr := os.Rename(filepath.Join(cacheDir, name), doomed); !errors.Is(renameErr, fs.ErrNotExist) {
				err = errors.Join(err, renameErr, os.RemoveAll(doomed))
			}
		}
	}
	if err != nil {
		return fmt.Errorf("remove old copies of /etc: %w", err)
	}
	return nil
}
