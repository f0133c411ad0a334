#!/usr/bin/env bash
# What a release and the Action agree on. These scripts also run in macOS's Bash 3.2 and in Git Bash.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)

crate_version() {
  awk -F '"' '/^version = / { print $2; exit }' <"$root/Cargo.toml"
}

# Prints the SHA-256 of standard input.
digest() {
  if command -v sha256sum >/dev/null; then sha256sum; else shasum --algorithm 256; fi | cut -c 1-64
}
