description: The standard profile, with intents for Rust.
extends: standard
intents:
  test: cargo test
  build: cargo build
  format: cargo fmt
  lint: cargo clippy
  bench: cargo bench
