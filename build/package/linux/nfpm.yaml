# packages.sh runs nfpm beside the installed tree.
name: draftbox
version: ${VERSION}
arch: ${ARCH}
section: devel
priority: optional
maintainer: Draftbox <draftbox-dev@users.noreply.github.com>
homepage: https://github.com/draftbox-dev/draftbox
license: Apache-2.0
description: |-
  Sandboxes in which AI agents work on a draft of your project
  A command in a sandbox cannot reach your home folder or your keys, and it
  connects only to hosts that you allow. Nothing that it writes reaches your
  files until you apply it.

depends: [bubblewrap]
# Only the app needs WebKitGTK, so a server can do without.
overrides:
  deb:
    recommends: [ca-certificates, git, libwebkit2gtk-4.1-0]
    suggests: [openssh-client]
  rpm:
    recommends: [ca-certificates, git-core, webkit2gtk4.1]
    suggests: [openssh-clients]

contents:
  - {src: usr/**, dst: /usr}
  - {dst: /usr/share/draftbox, type: dir, packager: rpm}
  - {dst: /usr/share/draftbox/apparmor, type: dir, packager: rpm}
  - {dst: /usr/share/doc/draftbox, type: dir, packager: rpm}

# Neither stops a program: those that run keep their old files.
scripts:
  postinstall: postinstall.sh
  preremove: preremove.sh

deb:
  # For an AppArmor 4 that comes later.
  triggers:
    interest_noawait: [/etc/apparmor.d/abi/4.0]
rpm:
  # In place of the name of the computer that built it.
  buildhost: localhost
