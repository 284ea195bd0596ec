package kube

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/machine"
)

const (
	volumePersistent = "persistent"
	volumeNone       = "none"

	mib, gib = int64(1) << 20, int64(1) << 30

	defaultPerPod, maxPerPod = 4, 1000
	maxCPUs                  = 1024
	minMemory, maxMemory     = 128 * mib, 16384 * gib
	minDisk, maxDisk         = 256 * mib, 65536 * gib
	// maxListed bounds each of the lists in an address.
	maxListed = 64
)

// defaultImage is what `make image` names this version's.
func defaultImage() string { return "draftbox-guest:" + strings.ReplaceAll(api.Version, "+", "_") }

// withDefaults returns a tidy copy of spec, or all that is wrong with it. The image stays unset, so that it follows upgrades.
func withDefaults(spec machine.Spec) (machine.Spec, error) {
	a := *spec.Address.Kube
	spec.Address.Kube = &a
	for _, field := range []*string{&a.Context, &a.Namespace, &a.Image, &a.Volume, &a.StorageClass, &a.RuntimeClass} {
		*field = strings.TrimSpace(*field)
	}
	a.Volume, a.PerPod = strings.ToLower(a.Volume), cmp.Or(a.PerPod, defaultPerPod)
	size := &spec.Size
	size.CPUs, size.MemoryBytes, size.DiskBytes = cmp.Or(size.CPUs, 2), cmp.Or(size.MemoryBytes, 4*gib), cmp.Or(size.DiskBytes, 20*gib)
	if max(len(a.Kubeconfig), len(a.NodeSelector), len(a.Tolerations)) > maxListed {
		return spec, api.Errorf(api.CodeInvalidRequest, "there are too many kubeconfigs, node selectors or tolerations").Hintf("Give at most %d of each.", maxListed)
	}

	var problems []string
	want := func(ok bool, option, value, expected string) {
		if !ok {
			problems = append(problems, fmt.Sprintf("%s is %.80q, and must be %s", option, value, expected))
		}
	}
	want(a.Context != "" && len(a.Context) <= 512 && clean(a.Context) == a.Context, "the context", a.Context, "the name of one in your kubeconfig")
	for _, file := range a.Kubeconfig {
		want(filepath.IsAbs(file), "a kubeconfig", file, "an absolute path")
	}
	want(a.Namespace == "" || validation.IsDNS1123Label(a.Namespace) == nil, "the namespace", a.Namespace, "up to 63 lower-case letters, digits and hyphens")
	want(len(a.Image) <= 512 && !strings.ContainsFunc(a.Image, func(r rune) bool { return r <= ' ' || r >= unicode.MaxASCII }),
		"the image", a.Image, "a reference such as registry.example.com/draftbox-guest:1")
	want(a.PerPod >= 1 && a.PerPod <= maxPerPod, "per-pod", fmt.Sprint(a.PerPod), fmt.Sprint("from 1 to ", maxPerPod))
	want(slices.Contains([]string{"", volumePersistent, volumeNone}, a.Volume), "the volume", a.Volume, "persistent or none")
	want(a.StorageClass == "" || a.Volume != volumeNone, "the storage class", a.StorageClass, "left out where there is no volume")
	want(a.StorageClass == "" || validation.IsDNS1123Subdomain(a.StorageClass) == nil, "the storage class", a.StorageClass, "a lower-case DNS name")
	want(a.RuntimeClass == "" || validation.IsDNS1123Subdomain(a.RuntimeClass) == nil, "the runtime class", a.RuntimeClass, "a lower-case DNS name")
	for _, key := range slices.Sorted(maps.Keys(a.NodeSelector)) {
		value := a.NodeSelector[key]
		want(isLabel(key, value), "a node selector", key+"="+value, "a label such as pool=agents")
		want(key != core.LabelOSStable || value == "linux", "the nodes' system", value, "linux")
	}
	for _, text := range a.Tolerations {
		_, ok := parseToleration(text)
		want(ok, "a toleration", text, "KEY[=VALUE][:EFFECT], with the effect NoSchedule, PreferNoSchedule or NoExecute")
	}
	want(size.CPUs >= 1 && size.CPUs <= maxCPUs, "a pod's number of CPUs", fmt.Sprint(size.CPUs), fmt.Sprint("from 1 to ", maxCPUs))
	between := func(option string, n, least, most int64) {
		want(n >= least && n <= most, option, inUnits(n), "from "+inUnits(least)+" to "+inUnits(most))
	}
	between("a pod's memory", size.MemoryBytes, minMemory, maxMemory)
	between("a pod's disk", size.DiskBytes, minDisk, maxDisk)
	if len(problems) > 0 {
		return spec, api.Errorf(api.CodeInvalidRequest, "%s", strings.Join(problems, "; ")).Hintf("Correct that, and add the machine again.")
	}
	return spec, nil
}

func isLabel(key, value string) bool {
	return len(validation.IsQualifiedName(key))+len(validation.IsValidLabelValue(value)) == 0
}

// parseToleration reads a taint as kubectl writes it. What is left out matches anything.
func parseToleration(text string) (t core.Toleration, ok bool) {
	taint, effect, hasEffect := strings.Cut(text, ":")
	key, value, hasValue := strings.Cut(taint, "=")
	t = core.Toleration{Key: strings.TrimSpace(key), Value: strings.TrimSpace(value), Operator: core.TolerationOpExists}
	if hasValue {
		t.Operator = core.TolerationOpEqual
	}
	for _, known := range []core.TaintEffect{core.TaintEffectNoSchedule, core.TaintEffectPreferNoSchedule, core.TaintEffectNoExecute} {
		if strings.EqualFold(strings.TrimSpace(effect), string(known)) {
			t.Effect = known
		}
	}
	return t, isLabel(t.Key, t.Value) && hasEffect == (t.Effect != "")
}

func inUnits(n int64) string {
	if n >= gib {
		return fmt.Sprintf("%.5g GiB", float64(n)/float64(gib))
	}
	return fmt.Sprintf("%.4g MiB", float64(n)/float64(mib))
}
