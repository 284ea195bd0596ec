description: The public internet, and the syscalls that debuggers need.
net: public
seccomp: development
security:
  filesystem: relaxed
