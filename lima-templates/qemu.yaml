# Linux, where the VM is a second wall around sandboxes.
minimumLimaVersion: 2.3.0
vmType: qemu

# From Lima's own template for Debian 13.
images:
- location: "https://cloud.debian.org/images/cloud/trixie/20261103-2651/debian-13-genericcloud-amd64-20261103-2651.qcow2"
  arch: "x86_64"
  digest: "sha512:d25999de0770d4cde1be72c299ba3ad94eac7ea8fd4d18f8cc86c69df69337e2e8a91d64465a9bfd8f2a78c566fcbcb0842eacc91c09efdef72d719d9f13b535"
  variant: "genericcloud"
- location: "https://cloud.debian.org/images/cloud/trixie/20261103-2651/debian-13-genericcloud-arm64-20261103-2651.qcow2"
  arch: "aarch64"
  digest: "sha512:5d3ecec46fd29605db4084388a1e2eb82fd19a80202898f962840ea73793261de721e505e3877c829ae86c37fdd2f6c205b0b3b1337a89d0d4b98d9081adc0c2"
  variant: "genericcloud"
# Debian removes a dated image after some months. Only HTTPS vouches for these two.
- location: https://cloud.debian.org/images/cloud/trixie/daily/latest/debian-13-genericcloud-amd64-daily.qcow2
  arch: x86_64
  variant: "genericcloud"
- location: https://cloud.debian.org/images/cloud/trixie/daily/latest/debian-13-genericcloud-arm64-daily.qcow2
  arch: aarch64
  variant: "genericcloud"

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
