#!/usr/bin/env bash
# Proves kube-retrace on a real node in a virtual machine: a start-up against the truth, nine faults,
# and the sidecar. See docs/real-node.md.
#
#   tests/node/run.sh [build] [record] [check] [sidecar]    # by default, all four
#   tests/node/run.sh keep                                  # makes the recordings the fixtures and examples
set -euo pipefail
# shellcheck source=tests/node/common.sh
source "$(dirname "$0")/common.sh"
recordings=$work/recordings

# record_boot FROM_DISK SCENARIO
record_boot() {
  branch_disk "$1" "$2"
  boot "$2" "$2"
  pack_logs "$2"
}

# Leaves out containerd's plugins, which are a tenth of the journal.
pack_logs() {
  mkdir --parents "$recordings"
  sed --in-place '/msg="loading plugin /d' "$work/results/$1/logs/journal.log"
  tar --create --use-compress-program 'zstd -19' --sort name --file "$recordings/$1.tar.zst" --directory "$work/results/$1" logs
  [[ ! -e $work/results/$1/truth.txt ]] || cp "$work/results/$1/truth.txt" "$recordings/$1.truth.txt"
}

# Copies a recording to the examples, with each pod's logs under its container's name.
keep_example() {
  local example=$root/examples/$2 log
  rm --recursive --force "$example"
  mkdir --parents "$example"
  cp "$work/results/$1"/logs/*.log "$example"
  for log in "$work/results/$1"/logs/pods/*/{etcd,kube-apiserver,kube-controller-manager,kube-scheduler}/*.log; do
    cat "$log" >>"$example/$(basename "$(dirname "$log")").log"
  done
}

build() {
  "$root/tests/node/build.sh"
}

# One guest for each of two cores.
record() {
  local fault
  (
    for fault in swap-on bad-flag disk-full oom-kill image-pull-failure cni-not-ready; do
      record_boot installed "$fault"
    done
  ) &
  record_boot installed healthy
  record_boot healthy port-in-use
  record_boot healthy runtime-down
  date=$(date --utc --date '+400 days' +%FT%T) record_boot healthy certificate-expired
  wait $!
}

check() {
  KUBE_RETRACE_RECORDINGS=$recordings cargo test --manifest-path "$root/Cargo.toml" --test replay real_node -- --nocapture
}

sidecar() {
  "$root/tests/node/sidecar.sh"
}

keep() {
  cp "$recordings"/* "$root/tests/fixtures/real-node"
  keep_example healthy kubeadm-1.34
  keep_example disk-full disk-full-1.34
}

(($# > 0)) || set -- build record check sidecar
for step; do
  [[ $step =~ ^(build|record|check|sidecar|keep)$ ]] || fail "no such step: $step"
  "$step"
done
say passed
