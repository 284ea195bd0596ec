package paths

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestSocketAtALongPathReplacesAStaleOne(t *testing.T) {
	dir := filepath.Join(t.TempDir(), strings.Repeat("d", 2*maxSocketPath))
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	path := Home{State: dir}.Socket()
	for range 2 {
		listener, err := Listen(path)
		if err != nil {
			t.Fatal(err)
		}
		conn, err := Dial(t.Context(), path)
		if err != nil {
			t.Fatal(err)
		}
		asOnAMac, err := throughLink(path, func(short string) (net.Conn, error) { return net.Dial("unix", short) })
		if err != nil {
			t.Fatal(err)
		}
		_, _, _ = conn.Close(), asOnAMac.Close(), listener.Close()
	}
	if entries, err := os.ReadDir(dir); err != nil || len(entries) != 1 {
		t.Errorf("the folder holds %v: %v", entries, err)
	}
}
