package cli

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
)

// addOptions are the flags of machine add.
type addOptions struct {
	size       api.ResizeMachine
	ssh        api.SSHAddress
	kube       api.KubeAddress
	kubeconfig string
	selectors  []string
}

func machineAddCommand() *cobra.Command {
	var o addOptions
	var cmd *cobra.Command
	cmd = changeMachine("add NAME", "Add an SSH host or a cluster, or make the VM ahead of its first use", func(ctx context.Context, manager *client.Client, name string) (api.Machine, error) {
		address, err := o.address(cmd)
		if err != nil {
			return api.Machine{}, err
		}
		machine, err := manager.AddMachine(ctx, api.AddMachine{Name: name, ResizeMachine: o.size, MachineAddress: address})
		sayWarnings(os.Stderr, machine.Warnings)
		return machine, err
	})
	cmd.Long = `Add an SSH host or a Kubernetes cluster, or make the VM ahead of its first use.

A host needs bubblewrap, and ssh must reach it without asking anything.
Quote a ~/ in --dir, which your shell would expand. On a cluster, --cpu, --mem
and --disk are those of each pod, and the files in your KUBECONFIG of this moment
are kept. A flag of the other kind is an error.`
	cmd.Example = `  draftbox machine add build --ssh me@build.example.com
  draftbox machine add farm --kube staging --image example.com/draftbox-guest:1
  draftbox machine add lima --cpu 4 --mem 8g`
	cmd.SuggestFor = []string{"create", "init"}
	cmd.ValidArgsFunction = completeWords(api.MachineLima)
	o.register(cmd)
	return cmd
}

func (o *addOptions) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&o.ssh.Host, "ssh", "", "reach it as ssh reaches `HOST`: an alias, [USER@]HOST or ssh://[USER@]HOST[:PORT]")
	flags.StringVar(&o.ssh.Config, "ssh-config", "", "have ssh read this `FILE` in place of your config")
	flags.StringVar(&o.ssh.Dir, "dir", "", "keep drafts under this `DIR` of the host (default: ~/.local/state/draftbox-machines)")
	flags.StringVar(&o.kube.Context, "kube", "", "ask for pods in this `CONTEXT` of your kubeconfig")
	flags.StringVar(&o.kubeconfig, "kubeconfig", "", "read this `FILE` (default: $KUBECONFIG, else ~/.kube/config)")
	flags.StringVar(&o.kube.Namespace, "namespace", "", "the pods' `NAMESPACE` (default: the context's, else draftbox)")
	flags.StringVar(&o.kube.Image, "image", "", "the `REF` of the guest's image")
	flags.IntVar(&o.kube.PerPod, "per-pod", 0, "at most `N` sandboxes in a pod; with 1, a sandbox's limits are its pod's")
	flags.StringVar(&o.kube.Volume, "volume", "", "the `KIND` of a pod's volume, persistent or none (default: persistent, if there is a storage class)")
	flags.StringVar(&o.kube.StorageClass, "storage-class", "", "the `CLASS` of the volumes (default: the cluster's)")
	flags.StringVar(&o.kube.RuntimeClass, "runtime-class", "", "the pods' RuntimeClass, by `NAME`")
	flags.StringArrayVar(&o.selectors, "node-selector", nil, "only on nodes with the label `K=V` (repeatable)")
	flags.StringArrayVar(&o.kube.Tolerations, "toleration", nil, "tolerate the taint `KEY[=VALUE][:EFFECT]` (repeatable)")
	flags.BoolVar(&o.kube.Privileged, "privileged", false, "make the pods privileged, for nodes that cannot give one a user namespace")
	sizeFlags(cmd, &o.size)
	completeFlag(cmd, "kube", o.completeContext)
	completeFlag(cmd, "volume", completeWords("persistent", "none"))
}

// checkKind refuses a flag that the chosen kind would pass over.
func checkKind(cmd *cobra.Command) error {
	if err := exclusive(cmd, "ssh", "kube"); err != nil {
		return err
	}
	given := cmd.Flags().Changed
	for _, kind := range []struct{ flag, value, own string }{
		{"ssh", "HOST", "ssh-config dir"},
		{"kube", "CONTEXT", "kubeconfig namespace image per-pod volume storage-class runtime-class node-selector toleration privileged"},
	} {
		own := strings.Fields(kind.own)
		if i := slices.IndexFunc(own, given); i >= 0 && !given(kind.flag) {
			return usageError(cmd, "--%s is only for a machine that is added with --%s %s", own[i], kind.flag, kind.value)
		}
	}
	for _, name := range []string{"cpu", "mem", "disk"} {
		if given(name) && given("ssh") {
			return usageError(cmd, "--%s is not for an SSH host, which has the size that it has", name).Hintf("Give it to `draftbox run` or `draftbox create` to limit a sandbox there.")
		}
	}
	return nil
}

func (o *addOptions) address(cmd *cobra.Command) (address api.MachineAddress, err error) {
	switch err = checkKind(cmd); {
	case err != nil:
	case o.ssh.Host != "":
		address.SSH = &o.ssh
		if o.ssh.Config != "" {
			o.ssh.Config, err = configPath("--ssh-config", o.ssh.Config)
		}
	case o.kube.Context != "":
		address.Kube = &o.kube
		err = o.fillKube(cmd)
	}
	return address, err
}

func (o *addOptions) fillKube(cmd *cobra.Command) (err error) {
	if cmd.Flags().Changed("per-pod") && o.kube.PerPod < 1 {
		return usageError(cmd, "--per-pod is %d, but must be at least 1", o.kube.PerPod)
	}
	volumes := []string{"persistent", "none"}
	if o.kube.Volume = strings.ToLower(strings.TrimSpace(o.kube.Volume)); cmd.Flags().Changed("volume") && !slices.Contains(volumes, o.kube.Volume) {
		return suggest(usageError(cmd, "--volume is %q, but must be persistent or none", o.kube.Volume), "--volume ", o.kube.Volume, volumes)
	}
	o.kube.NodeSelector = map[string]string{}
	for _, selector := range o.selectors {
		key, value, ok := strings.Cut(selector, "=")
		if key, value = strings.TrimSpace(key), strings.TrimSpace(value); !ok || key == "" {
			return usageError(cmd, "--node-selector %s is not K=V", selector).Hintf("Write it as in --node-selector kubernetes.io/arch=amd64.")
		}
		if earlier, ok := o.kube.NodeSelector[key]; ok && earlier != value {
			return usageError(cmd, "--node-selector gives %s two values, and no node has both", key)
		}
		o.kube.NodeSelector[key] = value
	}
	o.kube.Kubeconfig, err = kubeconfigs(o.kubeconfig)
	return err
}

// kubeconfigs reads the variable here, since the manager has the environment of whoever started it.
func kubeconfigs(flag string) (files []string, _ error) {
	source, names := "--kubeconfig", []string{flag}
	if flag == "" {
		source, names = "KUBECONFIG", filepath.SplitList(os.Getenv("KUBECONFIG"))
	}
	for _, name := range names {
		if name == "" {
			continue
		}
		file, err := configPath(source, name)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

// configPath is [absolute], but does not take ~USER for a folder of that name.
func configPath(source, name string) (string, error) {
	if len(name) > 1 && name[0] == '~' && !os.IsPathSeparator(name[1]) {
		return "", api.Errorf(api.CodeInvalidRequest, "%s names %s, but only ~/ is expanded", source, name).Hintf("Give the whole path.")
	}
	return absolute(name)
}
