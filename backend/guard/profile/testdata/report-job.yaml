name: report-job
driver: bwrap
cpu: "1"
mem: "256m"
net: "none"
mounts:
  - {host: ./src, guest: /workspace/src, mode: ro}
  - {host: ./out, guest: /workspace/out, mode: rw}
seccomp: minimal       # minimal, default (python, node, go, rust and java mean this), development, or a Docker-format JSON file
caps: []
lifetime: "300s"
env: [PYTHONUNBUFFERED=1]        # a list or a map
entrypoint: ["/usr/bin/python3", "/workspace/src/main.py"]
