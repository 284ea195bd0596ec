package lima

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
)

const (
	createWithin = 6 * time.Hour
	// stallWithin bounds a download that gets nothing more, for which Lima would wait for ever.
	stallWithin = 3 * time.Minute
)

// create makes the instance, which downloads its image unless Lima's cache has it.
func (d *Driver) create(ctx context.Context, t tools) error {
	d.progress.Begin(stepDownload)
	l := d.layout()
	if err := d.record.Update(func(r *record) { r.Disposable = true }); err != nil {
		return err
	}
	if err := d.writeTemplate(l.template()); err != nil {
		return err
	}
	defer os.Remove(l.template())

	var location atomic.Pointer[string]
	var watching sync.WaitGroup
	defer watching.Wait()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watching.Go(func() { cancel(d.watchDownload(ctx, &location)) })
	_, err := d.limactl(ctx, t, createWithin, func(e entry) {
		if e.Location != "" {
			location.Store(&e.Location)
			e.Msg += ": " + e.Location
			if e.Digest == "" && isURL(e.Location) {
				e.Msg += ", which no digest pins"
			}
		}
		d.show(e)
	}, "create", "--name="+l.instance, l.template())
	if err == nil {
		d.progress.Change(func(s *api.MachineStep) { s.Bytes = max(s.Bytes, s.TotalBytes) })
	}
	return err
}

func isURL(location string) bool {
	return strings.HasPrefix(location, "https://") || strings.HasPrefix(location, "http://")
}

// watchDownload measures the file that Lima is filling, since it prints no progress
// except on a terminal. It returns when ctx ends or the download stalls.
func (d *Driver) watchDownload(ctx context.Context, location *atomic.Pointer[string]) error {
	const every = 200 * time.Millisecond
	var asked string
	var got, total int64
	// Counted in rounds, so that a laptop's sleep is no stall.
	for still := time.Duration(0); sleep(ctx, every) == nil; still += every {
		size := int64(-1)
		url := location.Load()
		if url != nil {
			size = partSize(filepath.Join(d.host.cache, "lima", "download", "by-url-sha256", fingerprint(*url)))
		}
		if size < 0 || size != got {
			got, still = size, 0
		}
		if still > stallWithin {
			return fmt.Errorf("the download got nothing for %v", stallWithin)
		}
		if size < 0 {
			continue
		}
		if asked != *url {
			asked, total = *url, contentLength(ctx, *url)
		}
		d.progress.Change(func(s *api.MachineStep) { s.Bytes, s.TotalBytes = size, total })
	}
	return errors.New("the download has ended")
}

// partSize returns the size of the unfinished download in a folder of Lima's cache, or -1.
func partSize(dir string) int64 {
	entries, _ := os.ReadDir(dir)
	// One that was cut short stays behind, so only the newest counts, and only if it is the newest file of all.
	var newest os.FileInfo
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), "data") {
			continue
		}
		// On Windows a listing has the size of a file as it was last closed.
		if info, err := os.Stat(filepath.Join(dir, entry.Name())); err == nil && (newest == nil || info.ModTime().After(newest.ModTime())) {
			newest = info
		}
	}
	if newest == nil || !strings.HasPrefix(newest.Name(), "data.tmp.") {
		return -1
	}
	return newest.Size()
}

// contentLength asks the server that Lima is downloading from. It returns 0 if that does not say.
func contentLength(ctx context.Context, url string) int64 {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodHead, url, nil)
	if err != nil {
		return 0
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return 0
	}
	return max(response.ContentLength, 0)
}
