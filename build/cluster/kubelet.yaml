apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
address: 192.0.2.1
authentication:
  anonymous: {enabled: false}
  webhook: {enabled: false}
  x509: {clientCAFile: /run/node/cert.pem}
authorization: {mode: AlwaysAllow}
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
cgroupDriver: cgroupfs
podPidsLimit: 4096
# Nothing outside the namespaces may change.
protectKernelDefaults: true
makeIPTablesUtilChains: false
oomScoreAdj: 0
volumePluginDir: /var/lib/flex
resolvConf: ""
failSwapOn: false
# The disk is the machine's, however full, and an image that was collected could not be pulled again.
evictionHard: {memory.available: 100Mi}
imageGCHighThresholdPercent: 100
