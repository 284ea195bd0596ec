//go:build linux

package hostimage

import (
	"slices"
	"strings"
	"testing"
)

func TestMirrorsApplyWithoutCredentials(t *testing.T) {
	m := newMachine(t,
		"/etc/pip.conf = [global]\nindex-url = https://machine.example.com/simple\ntrusted-host: example.com\n",
		"~/.config/pip/pip.conf = \ufeff[global]\r\nINDEX_URL=https://u:s3cret@example.com/simple\r\nproxy = http://u:s3cret@example.com\r\n"+
			"[install]\r\nextra-index-url =\r\n  https://s3cret@example.com/a\r\n  https://example.com/b?s3cret\r\n",
		"~/.config/uv/uv.toml = [[index]]\nurl = \"https://u:s3cret@example.com/uv\"\ndefault = true\n")
	img := m.find("GOPROXY=https://u:s3cret@example.com/go|example.org,direct", "UV_DEFAULT_INDEX=https://s3cret@example.com/env")
	for _, want := range []string{"GOPROXY=https://example.com/go|https://example.org,direct", "UV_DEFAULT_INDEX=https://example.com/env"} {
		if !slices.Contains(img.OnlineEnv, want) {
			t.Errorf("no %s in %q", want, img.OnlineEnv)
		}
	}
	wantText(t, fileOf(img, "~/.config/pip/pip.conf"), "\nindex-url = https://example.com/simple\n",
		"extra-index-url = https://example.com/a https://example.com/b\n", "trusted-host = example.com\n")
	wantText(t, fileOf(img, "~/.config/uv/uv.toml"), "https://example.com/uv", "default = true")

	if got := publicGoProxy("https://u:s3/cret@example.com,https://example.org"); got != "off" {
		t.Errorf("a proxy that is not understood gave way to %q", got)
	}
	for _, kv := range newMachine(t).find().OnlineEnv {
		if slices.Contains([]string{"GOPROXY", "CARGO_NET_OFFLINE", "npm_config_offline", "UV_OFFLINE"}, strings.Split(kv, "=")[0]) {
			t.Errorf("%s would stop downloads", kv)
		}
	}
}
