GOLANGCI_LINT_VERSION := v2.15.0
SQLC_VERSION := v1.31.1

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
PROGRAMS := ./backend/cmd/draftbox ./backend/cmd/draftboxd ./guest/cmd/draftbox-guest
PLATFORMS := linux/amd64 linux/arm64 darwin/arm64 windows/amd64

# The version is in each tool's path, so a new one is installed when it changes.
GOLANGCI_LINT := build/tools/golangci-lint-$(GOLANGCI_LINT_VERSION)/golangci-lint
SQLC := build/tools/sqlc-$(SQLC_VERSION)/sqlc
NODE_MODULES := frontend/node_modules/.package-lock.json

# For example: make test PACKAGES=./e2e/... ARGS='-run Apply -v'
PACKAGES ?= ./...
ARGS ?=

.PHONY: build run test bench lint generate clean

build:
	CGO_ENABLED=0 go build -trimpath -o build/bin/ \
		-ldflags '-X github.com/draftbox-dev/draftbox/backend/api.Version=$(VERSION)' $(PROGRAMS)

run: build
	@build/setup.sh run
	@build/example.sh

# AppArmor knows the guest by its path, so where it restricts user namespaces
# the tests use build/bin in place of programs that they build themselves.
ifeq ($(shell cat /proc/sys/kernel/apparmor_restrict_unprivileged_userns 2>/dev/null),1)
test: export DRAFTBOX_TEST_BIN ?= $(CURDIR)/build/bin
endif

test: build $(NODE_MODULES)
	@build/setup.sh test
ifeq ($(PACKAGES)$(ARGS),./...)
	npm --prefix frontend test
endif
	CGO_ENABLED=1 go test -race -count=1 -timeout=20m $(PACKAGES) $(ARGS)

bench: build
	@build/setup.sh run
	DRAFTBOX_TEST_BIN=build/bin go run ./e2e/bench $(ARGS)

lint: $(GOLANGCI_LINT) $(NODE_MODULES)
	npm --prefix frontend run lint
	CGO_ENABLED=0 $(GOLANGCI_LINT) run --allow-parallel-runners $(PACKAGES)
	@set -e; for platform in $(PLATFORMS); do \
		echo "go vet for $$platform"; \
		CGO_ENABLED=0 GOOS=$${platform%/*} GOARCH=$${platform#*/} go vet $(PACKAGES); \
	done

generate: $(SQLC) $(NODE_MODULES)
	$(SQLC) generate --file backend/store/sqlc.yaml
	go generate ./...
	npm --prefix frontend run generate

clean:
	@build/example.sh clean
	rm -rf build/bin build/tools build/tmp frontend/node_modules

$(NODE_MODULES): frontend/package-lock.json
	npm --prefix frontend ci --no-audit --no-fund

$(GOLANGCI_LINT):
	GOBIN='$(CURDIR)/$(@D)' go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)

$(SQLC):
	GOBIN='$(CURDIR)/$(@D)' go install github.com/sqlc-dev/sqlc/cmd/sqlc@$(SQLC_VERSION)
