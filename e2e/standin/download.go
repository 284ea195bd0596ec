//go:build linux

package main

import (
	"crypto/sha256"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
)

const imageBytes = 4 << 20

// download fills a file in Lima's cache. Like Lima off a terminal, it prints no figures.
func download() error {
	// The driver asks the image's server for its size.
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer listener.Close()
	go func() {
		_ = http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", strconv.Itoa(imageBytes))
		}))
	}()
	location := "http://" + listener.Addr().String() + "/debian-13.qcow2"
	log("info", "Attempting to download the image", "arch", arch, "location", location, "digest", fmt.Sprintf("sha256:%x", sha256.Sum256(nil)))
	fmt.Fprintln(os.Stderr, "Downloading the image (debian-13.qcow2)")

	if on("hold-download") {
		cache, err := os.UserCacheDir()
		if err != nil {
			return err
		}
		dir := filepath.Join(cache, "lima", "download", "by-url-sha256", fmt.Sprintf("%x", sha256.Sum256([]byte(location))))
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprintf("data.tmp.%d.1", os.Getpid())), make([]byte, imageBytes/4), 0o644); err != nil {
			return err
		}
		hold("hold-download")
	}
	if on("fail-download") {
		return fmt.Errorf("failed to download %#q: unexpected EOF", location)
	}
	info("Downloaded the image from %#q", location)
	return nil
}
