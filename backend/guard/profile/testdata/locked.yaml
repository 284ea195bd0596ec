name: locked
extends: standard
security: {network: deny-all, filesystem: read-only, syscalls: minimal}   # or allow-egress, relaxed, development
hide: [".env*", "secrets/**"]
allow: ["*.example.com:443"]
commands:
  allow: ["git status", "git diff", "grep"]
  ask: ["git push"]
  deny: ["shutdown"]
  default: ask
intents: {test: "go test ./...", lint: "go vet ./..."}
