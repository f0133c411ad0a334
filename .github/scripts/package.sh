#!/usr/bin/env bash
# package.sh BINARY TARGET FOLDER writes a target's archive and its checksum into FOLDER.
set -euo pipefail
# shellcheck source=.github/scripts/common.sh
source "$(dirname "$0")/common.sh"
binary=$1 name=kube-retrace-$2 folder=$3

# The Action finds its release by the crate's version.
version=$(crate_version)
if [[ ${GITHUB_REF_TYPE:-} == tag && $GITHUB_REF_NAME != "v$version" ]]; then
  echo "error: the tag is $GITHUB_REF_NAME, but Cargo.toml has version $version" >&2
  exit 1
fi

mkdir -p "$folder/$name"
cp "$binary" "$root/README.md" "$root/LICENSE" "$folder/$name"
cd "$folder"
tar -czf "$name.tar.gz" "$name"
rm -r "$name"
sum=$(digest <"$name.tar.gz")
echo "$sum  $name.tar.gz" >"$name.tar.gz.sha256"
