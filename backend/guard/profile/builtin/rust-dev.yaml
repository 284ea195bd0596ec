description: The standard profile, with package hosts and intents for Rust.
extends: standard
allow: ["packages:rust"]
intents:
  test: cargo test
  build: cargo build
  format: cargo fmt
  lint: cargo clippy
  bench: cargo bench
