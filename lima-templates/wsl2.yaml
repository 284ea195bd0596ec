# Windows on amd64. WSL decides the size, and shows the drives to the VM, though never to a sandbox.
minimumLimaVersion: 2.3.0
vmType: wsl2

# From Lima's own template for WSL2: a Fedora with systemd and sshd. Lima names no other.
images:
- location: "https://deps.runfinch.com/common/x86-64/finch-rootfs-production-amd64-1771357941.tar.gz"
  arch: "x86_64"
  digest: "sha256:423d1a0f1cabeaea6801995c90ed896dccc091180068626430f19fd87853fdf3"

# The VM gets nothing of this computer. Projects travel over Draftbox's protocol.
plain: true
mounts: []
portForwards: []
containerd:
  system: false
  user: false
propagateProxyEnv: false
ssh:
  loadDotSSHPubKeys: false
  forwardAgent: false
  forwardX11: false
mountType: wsl2

# WSL has no cloud-init, and in plain mode Lima skips the boot script that stands in for it.
# Without this there would be no user to log in as.
provision:
- mode: system
  script: |
    #!/bin/sh
    set -eu
    user='{{.User}}' home='{{.Home}}'
    # Lima runs this from provision.system, in its folder of boot data.
    data=${0%/*/*}
    id "$user" >/dev/null 2>&1 || useradd --create-home --home-dir "$home" --uid '{{.UID}}' --shell /bin/bash "$user"
    install -d -m 700 -o "$user" "$home/.ssh"
    install -m 600 -o "$user" "$data/ssh_authorized_keys" "$home/.ssh/authorized_keys"
    echo "$user ALL=(ALL) NOPASSWD:ALL" >/etc/sudoers.d/draftbox
    chmod 440 /etc/sudoers.d/draftbox
    # Lima's checks of readiness look here.
    ln -sfn "$data" /mnt/lima-cidata
