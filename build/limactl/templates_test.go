package limactl

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/lima-vm/lima/v2/pkg/limatype"
	"github.com/lima-vm/lima/v2/pkg/limayaml"
	"github.com/lima-vm/lima/v2/pkg/version"
)

// size is as the driver appends it.
const size = "\ncpus: 2\nmemory: 2048MiB\ndisk: 10240MiB\n"

// check returns what is wrong with a template.
func check(t *testing.T, text, vmType string) (faults []string) {
	t.Helper()
	// Lima itself only warns of an unknown field.
	if err := yaml.UnmarshalWithOptions([]byte(text), new(limatype.LimaYAML), yaml.Strict()); err != nil {
		return []string{err.Error()}
	}
	y, err := limayaml.Load(t.Context(), []byte(text), filepath.Join(t.TempDir(), "draftbox", "lima.yaml"))
	if err == nil {
		err = limayaml.Validate(y, false)
	}
	if err != nil {
		return []string{err.Error()}
	}
	want := func(holds bool, fault string) {
		if !holds {
			faults = append(faults, fault)
		}
	}
	want(*y.VMType == vmType, "its type is not its name")
	want(*y.Plain, "it is not plain, so ports are forwarded")
	// Loading a plain template drops what it asks for, so these are read as written.
	var written limatype.LimaYAML
	want(limayaml.Unmarshal([]byte(text), &written, vmType) == nil && len(written.Base) == 0, "it builds on another")
	want(len(written.Mounts) == 0, "it has mounts")
	want(len(written.PortForwards) == 0, "it forwards ports")
	want(isOff(written.Containerd.System) && isOff(written.Containerd.User), "it has containerd")
	want(isOff(written.PropagateProxyEnv), "it passes on the proxy's variables")
	want(!*y.SSH.ForwardAgent && !*y.SSH.ForwardX11 && !*y.SSH.LoadDotSSHPubKeys, "it shares the user's SSH")

	var pinned []limatype.Arch
	for _, image := range y.Images {
		want(strings.HasPrefix(image.Location, "https://"), "an image does not come over HTTPS")
		if image.Digest != "" {
			pinned = append(pinned, image.Arch)
		}
		want(slices.Contains(pinned, image.Arch), "the first image for "+image.Arch+" has no digest")
	}
	want(slices.Contains(pinned, limatype.X8664), "it has no image for x86_64")
	want(slices.Contains(pinned, limatype.AARCH64) || vmType == limatype.WSL2, "it has no image for aarch64")
	return faults
}

func isOff(setting *bool) bool { return setting != nil && !*setting }

func templates(t *testing.T) map[string]string {
	t.Helper()
	t.Setenv("LIMA_HOME", t.TempDir())
	version.Version = "v2.3.0"
	files, _ := filepath.Glob("../../lima-templates/*.yaml")
	texts := map[string]string{}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		texts[strings.TrimSuffix(filepath.Base(file), ".yaml")] = string(text)
	}
	if len(texts) < 3 {
		t.Fatalf("found only %q", files)
	}
	return texts
}

func TestTemplatesAreValidAndShareNothing(t *testing.T) {
	for vmType, text := range templates(t) {
		if vmType != limatype.WSL2 {
			text += size
		}
		for _, fault := range check(t, text, vmType) {
			t.Errorf("%s: %s", vmType, fault)
		}
	}
}

func TestFaultsAreFound(t *testing.T) {
	good := templates(t)[limatype.QEMU]
	for _, c := range []struct{ old, new, fault string }{
		{"plain: true", "plain: true\nplian: true", "unknown field"},
		{"plain: true", "plain: true\nmemory: lots", "memory"},
		{"plain: true", "plain: false", "not plain"},
		{"mounts: []", "mounts: [{location: /tmp}]", "mounts"},
		{"portForwards: []", "portForwards: [{guestPort: 80}]", "forwards ports"},
		{"user: false", "user: true", "containerd"},
		{"propagateProxyEnv: false", "", "proxy"},
		{"digest:", "#", "no digest"},
	} {
		if faults := check(t, strings.Replace(good, c.old, c.new, 1), limatype.QEMU); !strings.Contains(strings.Join(faults, "\n"), c.fault) {
			t.Errorf("with %q, want a fault about %q, got %q", c.new, c.fault, faults)
		}
	}
}
