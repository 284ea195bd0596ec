//go:build linux

package bwrap

import (
	"errors"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/layer"
	"github.com/draftbox-dev/draftbox/guest/trust"
)

const (
	maxStoreBytes = 4 << 20
	maxStores     = 32
)

// trustStore is a file of roots that the sandbox has.
type trustStore struct {
	// path has no links.
	path  string
	certs trust.Certs
	// fixed says that it is read-only. A mount on any other would keep a package manager from replacing it.
	fixed bool
}

// addTrust has the programs of a root that is otherwise complete accept the spec's CA.
func (b *builder) addTrust() error {
	if len(b.Spec.CA) == 0 {
		return nil
	}
	ca, env := trust.FromPEM(b.Spec.CA), b.Image.Env
	bundles := b.findStores(append([]string{trust.Getenv(env, trust.BundleVar)}, trust.Bundles...), trust.FromPEM)
	toolchains, _ := b.Image.Additions()
	javas := b.findStores(trust.JavaStores(env, toolchains), trust.FromJava)
	roots := firstCerts(bundles)
	for _, path := range trust.Bundles {
		if roots == nil {
			// An image with none gets its machine's.
			content, _ := os.ReadFile(path)
			roots = trust.FromPEM(content)
		}
	}
	extra := firstCerts(b.findStores([]string{trust.Getenv(env, trust.ExtraVar)}, trust.FromPEM))
	// with puts the CA after a store's own roots, or the usual ones if those could not be read.
	with := func(own trust.Certs) trust.Certs {
		if own == nil {
			own = roots
		}
		return slices.Concat(own, ca)
	}
	b.trust = trust.Settings{HasCA: true, TellJava: len(javas) == 0 || slices.ContainsFunc(javas, func(s trustStore) bool { return !s.fixed })}
	err := errors.Join(
		b.place(step{action: write, target: trust.Extra, content: slices.Concat(extra, ca).PEM()}),
		b.place(step{action: write, target: trust.Bundle, content: with(roots).PEM()}),
		b.place(step{action: write, target: trust.JavaStore, content: with(firstCerts(javas)).JKS()}))
	for _, bundle := range bundles {
		if bundle.fixed {
			err = errors.Join(err, b.coverWith(bundle.path, trust.Bundle))
		}
	}
	for i, java := range javas {
		if own := trust.JavaStore + "-" + strconv.Itoa(i); java.fixed {
			err = errors.Join(err, b.place(step{action: write, target: own, content: with(java.certs).JKS()}), b.coverWith(java.path, own))
		}
	}
	return err
}

func firstCerts(stores []trustStore) trust.Certs {
	for _, store := range stores {
		if store.certs != nil {
			return store.certs
		}
	}
	return nil
}

// coverWith shows one file of the root in place of another.
func (b *builder) coverWith(target, source string) error {
	mount, err := b.bindPath(rootPath+source, layer.ReadOnly, asIs)
	if err != nil {
		return err
	}
	defer mount.Close()
	return b.attach(mount, target)
}

// findStores takes paths of the root, in which a * may stand for one name.
func (b *builder) findStores(patterns []string, parse func([]byte) trust.Certs) (stores []trustStore) {
	for _, pattern := range patterns {
		for _, path := range b.expand(pattern) {
			store, content := b.readStore(path)
			if content != nil && len(stores) < maxStores && !slices.ContainsFunc(stores, func(s trustStore) bool { return s.path == store.path }) {
				store.certs = parse(content)
				stores = append(stores, store)
			}
		}
	}
	return stores
}

func (b *builder) expand(pattern string) (paths []string) {
	above, rest, wild := strings.Cut(pattern, "/*/")
	if !wild {
		return []string{pattern}
	}
	dir, err := b.openInRoot(above, unix.O_RDONLY|unix.O_DIRECTORY)
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(4 * maxStores)
	for _, name := range slices.Sorted(slices.Values(names)) {
		paths = append(paths, above+"/"+name+"/"+rest)
	}
	return paths
}

// readStore returns no content unless path leads to a small file that anyone may read.
func (b *builder) readStore(path string) (store trustStore, content []byte) {
	found, err := b.openInRoot(path, unix.O_PATH)
	if err != nil {
		return store, nil
	}
	defer found.Close()
	self := "/proc/self/fd/" + strconv.Itoa(layer.FD(found))
	info, statErr := found.Stat()
	resolved, linkErr := os.Readlink(self)
	var fs unix.Statfs_t
	if errors.Join(statErr, linkErr, unix.Fstatfs(layer.FD(found), &fs)) != nil ||
		!info.Mode().IsRegular() || info.Mode()&0o004 == 0 || info.Size() > maxStoreBytes {
		return store, nil
	}
	file, err := os.Open(self)
	if err != nil {
		return store, nil
	}
	defer file.Close()
	content, _ = io.ReadAll(io.LimitReader(file, maxStoreBytes))
	return trustStore{path: strings.TrimPrefix(resolved, rootPath), fixed: fs.Flags&unix.ST_RDONLY != 0}, content
}

// openInRoot follows links as the sandbox would, so none leads out.
func (b *builder) openInRoot(path string, flags uint64) (*os.File, error) {
	how := unix.OpenHow{Flags: flags | unix.O_CLOEXEC, Resolve: unix.RESOLVE_IN_ROOT | unix.RESOLVE_NO_MAGICLINKS}
	for tries := 1000; ; tries-- {
		fd, err := unix.Openat2(layer.FD(b.root), path, &how)
		if err == nil {
			return os.NewFile(uintptr(fd), path), nil
		}
		// Any rename or mount on the machine makes ".." fail for a moment.
		if tries == 0 || !errors.Is(err, unix.EAGAIN) && !errors.Is(err, unix.EINTR) {
			return nil, err
		}
	}
}
