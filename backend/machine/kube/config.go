package kube

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	kubeconfig "k8s.io/client-go/tools/clientcmd/api"

	"github.com/draftbox-dev/draftbox/backend/api"
)

const maxKubeconfig = 16 << 20

// A place is what a context of the kubeconfig says now.
type place struct {
	config    *rest.Config
	namespace string
	// pin names the server and its CA, since one address, such as a tunnel's, can lead to many clusters.
	pin string
}

func configFiles(a api.KubeAddress) []string {
	if len(a.Kubeconfig) > 0 {
		return a.Kubeconfig
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return nil
	}
	return []string{filepath.Join(home, ".kube", "config")}
}

// configStamp changes whenever a kubeconfig does, as at a new sign-in.
func configStamp(a api.KubeAddress) (stamp string) {
	for _, file := range configFiles(a) {
		if info, err := os.Stat(file); err == nil {
			stamp += fmt.Sprintln(file, info.Size(), info.ModTime().UnixNano())
		}
	}
	return stamp
}

// loadContext uses none of client-go's fallbacks: not the current context, the pod that the manager may be in, or localhost.
func loadContext(a api.KubeAddress) (place, error) {
	files := configFiles(a)
	named := cmp.Or(strings.Join(files, ", "), "~/.kube/config")
	broken := func(why any) error {
		return api.Errorf(CodeConfig, "context %s of %s cannot be used: %s", a.Context, named, clean(fmt.Sprint(why))).
			Hintf("Mend the file, until `kubectl --context %s get pods` works.", a.Context)
	}
	present := false
	for _, file := range files {
		info, err := os.Stat(file)
		if err == nil && (!info.Mode().IsRegular() || info.Size() > maxKubeconfig) {
			return place{}, broken(file + " is not a file of at most 16 MiB")
		}
		present = present || !os.IsNotExist(err)
	}
	if !present {
		return place{}, api.Errorf(CodeConfig, "there is no kubeconfig at %s", named).Hintf("Put it there, or name another with --kubeconfig when you add the machine.")
	}
	all, err := (&clientcmd.ClientConfigLoadingRules{Precedence: files}).Load()
	if err != nil {
		return place{}, broken(err)
	}
	chosen := all.Contexts[a.Context]
	if chosen == nil {
		return place{}, api.Errorf(CodeConfig, "%s has no context %s", named, a.Context).
			Hintf("Its contexts are: %s.", cmp.Or(clean(strings.Join(slices.Sorted(maps.Keys(all.Contexts)), ", ")), "none"))
	}
	if server := all.Clusters[chosen.Cluster]; server == nil || server.Server == "" {
		return place{}, broken("it names no server")
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*all, a.Context, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err != nil {
		return place{}, broken(err)
	}
	// It becomes part of each request's path.
	namespace := cmp.Or(a.Namespace, chosen.Namespace, "draftbox")
	if validation.IsDNS1123Label(namespace) != nil {
		return place{}, broken(fmt.Sprintf("%.80q cannot be a namespace", namespace))
	}
	if config.AuthProvider != nil {
		return place{}, broken("its user has an auth-provider, and needs an exec plugin in its place")
	}
	if config.ExecProvider != nil {
		config.ExecProvider.InteractiveMode = kubeconfig.NeverExecInteractiveMode
	}
	ca := config.CAData
	if len(ca) == 0 && config.CAFile != "" {
		if ca, err = os.ReadFile(config.CAFile); err != nil {
			return place{}, broken(err)
		}
	}
	// Spacing and line ends are no part of a certificate.
	digest := sha256.Sum256([]byte(strings.Join(strings.Fields(string(ca)), "")))
	return place{config, namespace, fmt.Sprintf("%x %s", digest, strings.TrimRight(config.Host, "/"))}, nil
}

// errMoved refuses a context that leads elsewhere than it did.
func errMoved(context, was, now string) error {
	_, old, _ := strings.Cut(was, " ")
	_, server, _ := strings.Cut(now, " ")
	how := fmt.Sprintf("its server is %s, and was %s", server, old)
	if server == old {
		how = fmt.Sprintf("%s has another CA", server)
	}
	return api.Errorf(CodeConfig, "context %s points at another cluster than when the machine was added: %s", context, clean(how)).
		Hintf("Point it back. If the old cluster has gone for good, remove the machine with -f and add it again.")
}
