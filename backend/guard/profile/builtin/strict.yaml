description: No network, a read-only draft and the fewest syscalls.
net: none
seccomp: minimal
security:
  filesystem: read-only
