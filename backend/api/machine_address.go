package api

// MachineAddress says how to reach a machine that a user adds. One field is set.
type MachineAddress struct {
	SSH  *SSHAddress  `json:"ssh,omitempty"`
	Kube *KubeAddress `json:"kube,omitempty"`
}

// SSHAddress is a host that the system's ssh reaches without asking anything.
type SSHAddress struct {
	Host   string `json:"host" example:"me@build.example.com" doc:"As ssh takes it: an alias, [USER@]HOST or ssh://[USER@]HOST[:PORT]."`
	Config string `json:"config,omitempty" doc:"An absolute path for ssh -F. Without it, ssh reads the user's own config."`
	Dir    string `json:"dir,omitempty" doc:"The folder there under which drafts are kept. It is ~/.local/state/draftbox-machines by default."`
}

// KubeAddress is a namespace of a cluster, and what its pods are to be like.
type KubeAddress struct {
	Context      string            `json:"context"`
	Kubeconfig   []string          `json:"kubeconfig,omitempty" doc:"Absolute paths, merged as by KUBECONFIG. It is ~/.kube/config by default."`
	Namespace    string            `json:"namespace,omitempty" doc:"By default the context's, or else draftbox."`
	Image        string            `json:"image,omitempty" doc:"The guest's image."`
	PerPod       int               `json:"per_pod,omitempty" minimum:"0" doc:"The most sandboxes in one pod. With 1, a sandbox's limits are its pod's."`
	Volume       string            `json:"volume,omitempty" enum:"persistent,none" doc:"By default persistent, if the cluster has a storage class for it."`
	StorageClass string            `json:"storage_class,omitempty"`
	RuntimeClass string            `json:"runtime_class,omitempty"`
	NodeSelector map[string]string `json:"node_selector,omitempty"`
	Tolerations  []string          `json:"tolerations,omitempty" doc:"Each is KEY[=VALUE][:EFFECT]."`
	Privileged   bool              `json:"privileged,omitempty" doc:"For nodes that cannot give a pod a user namespace."`
}
