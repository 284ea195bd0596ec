description: A writable draft. Unknown hosts and destructive commands need approval.
net: ask
seccomp: default
security:
  filesystem: relaxed
