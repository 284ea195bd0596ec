//go:build linux

package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"
	"time"
)

const (
	downloadMiB = 512
	// The lowest share of loopback's speed, and the most milliseconds added, that are good enough.
	downloadTarget, connectTarget = 0.2, 2.0
)

// fetched is what one client measured.
type fetched struct{ Downloads, Connects []time.Duration }

// benchNetwork runs the same client on the host and in a sandbox, in turns.
func (l *lab) benchNetwork(ctx context.Context, s settings) error {
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer listener.Close()
	mebibyte := make([]byte, 1<<20)
	go func() {
		_ = http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/large" {
				w.Header().Set("Content-Length", fmt.Sprint(downloadMiB<<20))
				for range downloadMiB {
					_, _ = w.Write(mebibyte)
				}
			}
		}))
	}()
	self, err := os.ReadFile("/proc/self/exe")
	client := filepath.Join(l.dir, "client")
	if err == nil {
		err = os.WriteFile(client, self, 0o755)
	}
	if err != nil {
		return err
	}
	named := strings.Replace(listener.Addr().String(), "127.0.0.1", "bench.test", 1)
	l.env = append(l.env, "no_proxy=bench.test")
	_, err = l.time(ctx, "/", l.draftbox, "create", "--name", "net", "--no-project", "--net", "listed", "--allow", named,
		"--add-host", "bench.test:127.0.0.1", "--mount", client+":/mnt/client:ro")
	var direct, ours fetched
	take := func(into *fetched, args ...string) {
		var one fetched
		if err == nil {
			settle(ctx, s.pause)
			_, err = l.time(ctx, "/", append(args, "-n", fmt.Sprint(s.block))...)
		}
		if printed, _ := os.ReadFile(l.output.Name()); err == nil {
			err = json.Unmarshal(printed, &one)
		}
		into.Downloads, into.Connects = append(into.Downloads, one.Downloads...), append(into.Connects, one.Connects...)
	}
	for done := 0; done < s.samples; done += s.block {
		take(&direct, client, "-fetch", listener.Addr().String())
		take(&ours, l.draftbox, "exec", "net", "--", "/mnt/client", "-fetch", named)
	}
	if err != nil {
		return err
	}
	speed := func(f fetched) float64 { return downloadMiB * 1000 / percentile(f.Downloads, 50) }
	share, added := speed(ours)/speed(direct), percentile(ours.Connects, 50)-percentile(direct.Connects, 50)
	fmt.Printf("\nThe p50s of %d downloads of %d MiB, and of %d empty requests on new connections.\n\n", len(ours.Downloads), downloadMiB, len(ours.Connects))
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "network\tsandbox\tloopback\tresult\ttarget")
	fmt.Fprintf(table, "download, MiB/s\t%.0f\t%.0f\t%.0f%%\t%.0f%% %s\n", speed(ours), speed(direct), 100*share, 100*downloadTarget, verdict(share >= downloadTarget))
	fmt.Fprintf(table, "connect, ms\t%.2f\t%.2f\t+%.2f\t+%.0f %s\n", percentile(ours.Connects, 50), percentile(direct.Connects, 50), added, connectTarget, verdict(added < connectTarget))
	return table.Flush()
}

// fetch is the client. A connection is timed from its lookup to its answer,
// since the handshake alone ends in the guest.
func fetch(address string, connects int) error {
	var f fetched
	buffer := make([]byte, 256<<10)
	get := func(into *[]time.Duration, path string) error {
		start := time.Now()
		conn, err := net.Dial("tcp", address)
		if err != nil {
			return err
		}
		defer conn.Close()
		fmt.Fprintf(conn, "GET %s HTTP/1.1\r\nHost: %s\r\n\r\n", path, address)
		reply, err := http.ReadResponse(bufio.NewReader(conn), nil)
		if err != nil {
			return err
		}
		defer reply.Body.Close()
		// Bare, they cannot choose a small buffer of their own.
		_, err = io.CopyBuffer(struct{ io.Writer }{io.Discard}, struct{ io.Reader }{reply.Body}, buffer)
		*into = append(*into, time.Since(start))
		return err
	}
	for range warmUp + connects {
		if err := get(&f.Connects, "/"); err != nil {
			return err
		}
	}
	if err := get(&f.Downloads, "/large"); err != nil {
		return err
	}
	f.Connects = f.Connects[warmUp:]
	return json.NewEncoder(os.Stdout).Encode(f)
}
