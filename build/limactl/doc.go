// Package limactl holds the test of lima-templates. Its module also builds
// upstream's limactl for `make test-vm`. That has no user-v2 network and
// forwards no UDP, so it is for tests only.
package limactl
