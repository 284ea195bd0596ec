# The guest makes namespaces, which the runtime's seccomp and AppArmor profiles forbid, and only the level
# "privileged" lets a pod do without them. Whoever may make pods here can therefore make any pod.
apiVersion: v1
kind: Namespace
metadata:
  name: draftbox
  labels:
    pod-security.kubernetes.io/enforce: privileged
