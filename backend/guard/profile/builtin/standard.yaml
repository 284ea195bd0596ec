description: A writable draft. Unknown hosts need approval.
net: ask
seccomp: default
security:
  filesystem: relaxed
