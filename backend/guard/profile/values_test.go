package profile

import (
	"math"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// tryParser checks the results of good inputs and the messages of bad ones.
func tryParser[T any](t *testing.T, parse func(string) (T, error), good map[string]T, bad map[string]string) {
	t.Helper()
	for in, want := range good {
		t.Run(in, func(t *testing.T) {
			got, err := parse(in)
			check(t, err)
			equal(t, got, want)
		})
	}
	for in, want := range bad {
		t.Run(in, func(t *testing.T) {
			_, err := parse(in)
			wantError(t, err, api.CodeInvalidRequest, want)
		})
	}
}

func TestParseSize(t *testing.T) {
	tryParser(t, ParseSize, map[string]int64{
		"256m": 256 << 20, "256M": 256 << 20, "256MB": 256 << 20, "256MiB": 256 << 20, "256Mi": 256 << 20, " 256 MB ": 256 << 20,
		"0.5g": 512 << 20, ".5G": 512 << 20, "1k": 1024, "2t": 2 << 40, "100b": 100,
	}, map[string]string{
		"256": `"256m"`, "2": `"2g"`, "268435456": `"268435456b"`, "256megs": `"256m"`, "5x": "unknown unit",
		"0": "less than", "0m": "less than", "0.1b": "less than", "8388608t": "too large", strings.Repeat("9", 400) + "g": "too large",
		"": "not a size", "-1g": "not a size", "NaN": "not a size", "infg": "not a size", "1e3m": "not a size", "1,5g": "not a size",
	})
}

func TestSizesRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.Int64Range(1, 1<<22).Draw(t, "n") << rapid.IntRange(0, 40).Draw(t, "shift")
		if got, err := ParseSize(formatSize(n)); err != nil || got != n {
			t.Fatalf("%d came back as %d, %v", n, got, err)
		}
	})
}

func TestParseCPU(t *testing.T) {
	bad := map[string]string{}
	for _, in := range []string{"", "0", "0.009", "4097", "-1", "NaN", "inf", "0x2", "1_0", "1,5", "500m"} {
		bad[in] = "0.01 to 4096"
	}
	tryParser(t, ParseCPU, map[string]float64{"1": 1, " 0.5 ": 0.5, "0.01": 0.01, "4096": 4096}, bad)
}

func TestParseDuration(t *testing.T) {
	bad := map[string]string{"0": "zero", "0s": "zero", "0d": "zero"}
	for _, in := range []string{"", "-5s", "1d-1h", "5 min", "d", "1d5", "1 2s", "200000d", "106751d24h", "99999999999999", "NaN"} {
		bad[in] = "not a duration"
	}
	tryParser(t, ParseDuration, map[string]time.Duration{
		"300": 5 * time.Minute, "0.5": 500 * time.Millisecond, "300s": 5 * time.Minute, "5 M": 5 * time.Minute,
		"1h 30m": 90 * time.Minute, "2d": 48 * time.Hour, "1.5d": 36 * time.Hour, "1d12h": 36 * time.Hour, "1 d 12 h": 36 * time.Hour,
	}, bad)
}

func TestParseNet(t *testing.T) {
	tryParser(t, ParseNet,
		map[string]string{"none": "none", " Listed": "listed", "ASK": "ask", "public": "public", "deny-all": "none"},
		map[string]string{"pubilc": `did you mean "public"`, "host": "none, listed, ask, public", "": "not a network mode"})
}

func TestParseAllow(t *testing.T) {
	tryParser(t, ParseAllow, map[string]string{
		"Example.COM.": "example.com", "example.com.:0443": "example.com:443", "*.example.com:443": "*.example.com:443",
		"192.0.2.1:80": "192.0.2.1:80", "[2001:DB8::1]:80": "[2001:db8::1]:80", "[2001:db8::1]": "2001:db8::1", "2001:db8::1": "2001:db8::1",
		"a.test:*": "a.test", "0x7f.1:80": "127.0.0.1:80", " Packages ": "packages", "packages:Node": "packages:node", "packages.": "packages:*",
	}, map[string]string{
		"https://example.com/x": `did you mean "example.com"`, "*": "every host", "*:443": "every host",
		"example.com:0": "port", "example.com:65536": "port", "example.com:": "port", "packages:nod": `did you mean "node"`,
		"": "not a host", "a b": "not a host", "a\x00.test": "not a host", "a.*.test": "not a host", "*example.com": "not a host",
	})
}

func TestParseMount(t *testing.T) {
	dir, home := t.TempDir(), t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	tryParser(t, func(s string) (Mount, error) { return ParseMount(s, dir) }, map[string]Mount{
		"./my src:/src":     {filepath.Join(dir, "my src"), "/src", false},
		"out:/a/../out/:RW": {filepath.Join(dir, "out"), "/out", true},
		"~/data:/data:ro":   {filepath.Join(home, "data"), "/data", false},
		home + ":/h":        {home, "/h", false},
		`C:\src:/src:rw`:    {`C:\src`, "/src", true},
		"C:/src:/src":       {filepath.Clean("C:/src"), "/src", false},
		"c:/src:rw":         {filepath.Join(dir, "c"), "/src", true},
	}, map[string]string{
		"src": "HOST:GUEST", "src:rel": "absolute GUEST", "src:/a:ro:z": "not a mount", ":/a": "path on the host",
		"src:/a:wr": `did you mean "rw"`, "src:/..": "root", "~other/x:/x": "your own home", "a\x00:/a": "path on the host",
	})
}

func TestCheckEnv(t *testing.T) {
	tryParser(t, parseEnv,
		map[string]string{"A": "A", "_a1=": "_a1=", "A=b=c d": "A=b=c d"},
		map[string]string{"": "name", "=x": "name", "1A=x": "name", "A =x": "name", "A=\x00": "NUL"})
	for _, entry := range []string{"KEY: hunter2", "KEY =hunter2", "KEY=hunter2\x00"} {
		if err := CheckEnv(entry); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v, want an error without the value", entry, err)
		}
	}
}

func TestParseHide(t *testing.T) {
	tryParser(t, parseHide,
		map[string]string{"*.pem": "*.pem", "./keys/": "/keys/", "a/**/[!b]": "a/**/[!b]", `\#x`: `\#x`},
		map[string]string{"!.env": "negation", "#x": "comment", "../x": "leaves", "~/.ssh": "leaves", `a\b`: `"a/b"`, "[a": "not a pattern", " ": "not a pattern", "a\n!b": "not a pattern"})
}

func TestCheckLimits(t *testing.T) {
	check(t, CheckLimits(0, 0, 0, 0))
	check(t, CheckLimits(0.01, 8<<20, 1<<20, 4))
	for want, errs := range map[string][]error{
		"CPUs":        {CheckLimits(-1, 0, 0, 0), CheckLimits(math.NaN(), 0, 0, 0), CheckLimits(math.Inf(1), 0, 0, 0)},
		"at least 8m": {CheckLimits(0, 8<<20-1, 0, 0), CheckLimits(0, -1, 0, 0)},
		"at least 1m": {CheckLimits(0, 0, 1<<20-1, 0), CheckLimits(0, 0, -1, 0)},
		"processes":   {CheckLimits(0, 0, 0, 3), CheckLimits(0, 0, 0, -1), CheckLimits(0, 0, 0, maxPids+1)},
	} {
		for _, err := range errs {
			wantError(t, err, api.CodeInvalidRequest, want)
		}
	}
}
