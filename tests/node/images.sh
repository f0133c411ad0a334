#!/usr/bin/env bash
# Sourced by build.sh and sidecar.sh: container images from plain files, since there is no registry.

# Writes the folder as an image of one layer, in the form of `docker save`.
# pack_image FOLDER NAME CONFIG_JSON ARCHIVE
pack_image() {
  local parts digest
  parts=$(mktemp --directory)
  chmod 755 "$1"
  tar --create --dereference --hard-dereference --file "$parts/layer.tar" --directory "$1" .
  digest=sha256:$(sha256sum <"$parts/layer.tar" | cut --characters -64)
  jq --null-input --arg digest "$digest" --argjson config "$3" \
    '{architecture: "amd64", os: "linux", $config, rootfs: {type: "layers", diff_ids: [$digest]}}' >"$parts/config.json"
  jq --null-input --arg name "$2" '[{Config: "config.json", RepoTags: [$name], Layers: ["layer.tar"]}]' >"$parts/manifest.json"
  mkdir --parents "$(dirname "$4")"
  tar --create --file "$4" --directory "$parts" manifest.json config.json layer.tar
  rm --recursive "$parts" "$1"
}

# Copies programs, and the libraries that they load, from the system under ROOT.
# copy_programs ROOT FOLDER PROGRAM...
copy_programs() {
  local program library
  for program in "${@:3}"; do
    install -D "$1$program" "$2/usr/local/bin/${program##*/}"
    # ldd leaves out the loader of a program that needs no library.
    for library in /lib64/ld-linux-x86-64.so.2 $(chroot "$1" ldd "$program" 2>/dev/null | grep --only-matching '/[^ ]*'); do
      install -D "$1$(chroot "$1" realpath "$library")" "$2$library"
    done
  done
}
