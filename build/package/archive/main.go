// Command archive packs a folder as a .tar.gz or a .zip that depends only on its names and content.
// The systems' own tars and zips each need other options for that, or lack them.
package main

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"
)

func main() {
	seconds := flag.Int64("time", 0, "the time of every file, in seconds since 1970")
	out := flag.String("o", "", "the file to write")
	flag.Parse()
	if err := write(*out, flag.Arg(0), time.Unix(*seconds, 0).UTC()); err != nil {
		fmt.Fprintln(os.Stderr, "make the archive:", err)
		os.Exit(1)
	}
}

// An adder starts an entry, and returns where its content goes.
type adder func(name string, mode fs.FileMode, size int64) (io.Writer, error)

func write(out, dir string, modified time.Time) error {
	file, err := os.Create(out)
	if err != nil {
		return err
	}
	pack := packTar
	if strings.HasSuffix(out, ".zip") {
		pack = packZip
	}
	if err := errors.Join(pack(file, dir, modified), file.Close()); err != nil {
		return errors.Join(err, os.Remove(out))
	}
	return nil
}

func packTar(out io.Writer, dir string, modified time.Time) error {
	compressed := gzip.NewWriter(out)
	w := tar.NewWriter(compressed)
	err := walk(dir, func(name string, mode fs.FileMode, size int64) (io.Writer, error) {
		return w, w.WriteHeader(&tar.Header{Name: name, Mode: int64(mode.Perm()), Size: size, ModTime: modified, Uname: "root", Gname: "root"})
	})
	return errors.Join(err, w.Close(), compressed.Close())
}

func packZip(out io.Writer, dir string, modified time.Time) error {
	w := zip.NewWriter(out)
	err := walk(dir, func(name string, mode fs.FileMode, _ int64) (io.Writer, error) {
		header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: modified}
		header.SetMode(mode)
		return w.CreateHeader(header)
	})
	return errors.Join(err, w.Close())
}

// walk goes by names for the modes, since those on disk follow the umask and Windows has none.
func walk(dir string, add adder) error {
	files := os.DirFS(filepath.Dir(dir))
	return fs.WalkDir(files, filepath.Base(dir), func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			_, err = add(name+"/", fs.ModeDir|0o755, 0)
			return err
		case !entry.Type().IsRegular():
			return fmt.Errorf("%s is neither a file nor a folder", name)
		}
		content, err := fs.ReadFile(files, name)
		if err != nil {
			return err
		}
		mode := fs.FileMode(0o644)
		if path.Base(path.Dir(name)) == "bin" {
			mode = 0o755
		}
		w, err := add(name, mode, int64(len(content)))
		if err == nil {
			_, err = w.Write(content)
		}
		return err
	})
}
