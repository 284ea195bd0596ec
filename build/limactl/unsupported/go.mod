module github.com/containers/gvisor-tap-vsock

go 1.26.8
