package cli

import (
	"archive/tar"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
)

func imageImportCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "import TAR NAME", Short: "Store a root file system's tar, a `docker save` file or an OCI layout",
		Example: `  draftbox image import rootfs.tar.gz mine
  docker save tools | draftbox image import - tools`,
		Args: takesBoth("a tar, an OCI layout's folder, or - for stdin", "a name for the image", 2),
		RunE: withManager(func(ctx context.Context, manager *client.Client, args []string) error {
			image, err := importImage(ctx, manager, args[0], args[1])
			if err != nil {
				return err
			}
			return printImage(image, asJSON)
		}),
	}
	jsonFlag(cmd, &asJSON)
	return cmd
}

func importImage(ctx context.Context, manager *client.Client, source, name string) (api.Image, error) {
	archive, size, err := openArchive(source)
	if _, known := errors.AsType[*api.Error](err); err != nil && !known {
		err = api.Errorf(api.CodeInvalidRequest, "cannot read the archive: %v", err).Hintf("Check its path.")
	}
	if err != nil {
		return api.Image{}, err
	}
	defer archive.Close()
	defer showImageTransfer(ctx, manager, "import")()
	return manager.ImportImage(ctx, name, archive, size)
}

// openArchive gives a size of 0 where it is not known.
func openArchive(source string) (_ io.ReadCloser, size int64, _ error) {
	if source == "-" {
		if isTerminal(os.Stdin) {
			return nil, 0, api.Errorf(api.CodeInvalidRequest, "stdin is a terminal").Hintf("Pipe the archive in, or name its file.")
		}
		return os.Stdin, 0, nil
	}
	info, err := os.Stat(source)
	if err != nil {
		return nil, 0, err
	}
	if !info.IsDir() {
		if info.Mode().IsRegular() {
			size = info.Size()
		}
		file, err := os.Open(source)
		return file, size, err
	}
	if _, err := os.Stat(filepath.Join(source, "oci-layout")); err != nil {
		return nil, 0, api.Errorf(api.CodeInvalidRequest, "the folder %s is not an OCI layout", source).
			Hintf("For a root file system: `tar -C FOLDER -c . | draftbox image import - NAME`.")
	}
	root, err := os.OpenRoot(source)
	if err != nil {
		return nil, 0, err
	}
	reader, writer := io.Pipe()
	go func() {
		defer root.Close()
		writer.CloseWithError(packLayout(root.FS(), writer))
	}()
	return reader, 0, nil
}

// packLayout leaves out whatever else the folder holds.
func packLayout(layout fs.FS, w io.Writer) error {
	blobs, err := fs.Glob(layout, "blobs/*/*")
	if err != nil {
		return err
	}
	archive := tar.NewWriter(w)
	for _, name := range append([]string{"oci-layout", "index.json"}, blobs...) {
		info, err := fs.Stat(layout, name)
		if err != nil {
			return err
		} else if !info.Mode().IsRegular() {
			continue
		}
		file, err := layout.Open(name)
		if err != nil {
			return err
		}
		if err = archive.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: info.Size()}); err == nil {
			_, err = io.Copy(archive, file)
		}
		if file.Close(); err != nil {
			return err
		}
	}
	return archive.Close()
}

func imageExportCommand() *cobra.Command {
	return &cobra.Command{
		Use: "export NAME FILE", Short: "Write an image as an OCI layout in a tar, which `docker load` takes too",
		Example: `  draftbox image export mine mine.tar
  draftbox image export mine - | docker load`,
		Args:              takesBoth(anImage, "a file, or - for stdout", 2),
		ValidArgsFunction: onlyFirst(completeImages, cobra.ShellCompDirectiveDefault),
		RunE: withManager(func(ctx context.Context, manager *client.Client, args []string) error {
			switch {
			case args[1] != "-":
				return exportImage(ctx, manager, args[0], args[1])
			case isTerminal(os.Stdout):
				return api.Errorf(api.CodeInvalidRequest, "stdout is a terminal").Hintf("Pipe the archive on, or name a file.")
			}
			return manager.ExportImage(ctx, args[0], os.Stdout)
		}),
	}
}

// exportImage replaces a file whole or not at all.
func exportImage(ctx context.Context, manager *client.Client, name, path string) error {
	unwritable := func(err error) error {
		return api.Errorf(api.CodeInvalidRequest, "cannot write %s: %v", path, cmp.Or(errors.Unwrap(err), err)).Hintf("Name a file in a folder that you can write to.")
	}
	target, mode := path, fs.FileMode(0o666)
	if old, err := os.Stat(path); err == nil && !old.Mode().IsRegular() {
		// A pipe or a device is written to, and never replaced.
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return unwritable(err)
		}
		defer file.Close()
		return manager.ExportImage(ctx, name, file)
	} else if err == nil {
		if target, err = filepath.EvalSymlinks(path); err != nil {
			return unwritable(err)
		}
		mode = old.Mode().Perm()
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	file, err := os.OpenFile(filepath.Join(filepath.Dir(target), ".draftbox-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return unwritable(err)
	}
	defer os.Remove(file.Name())
	err = cmp.Or(manager.ExportImage(ctx, name, file), file.Sync(), file.Close())
	if ctx.Err() != nil {
		return exitCode(exitSignal + int(syscall.SIGINT))
	} else if err != nil {
		return err
	}
	return os.Rename(file.Name(), target)
}
