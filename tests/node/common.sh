#!/usr/bin/env bash
# Sourced by the scripts beside it: where things are kept, and how the guest is booted.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/kube-retrace
backends=${KUBE_RETRACE_BACKENDS:-$cache/backends}
work=$cache/node
export backends

fail() {
  echo "failed: $*" >&2
  exit 1
}

say() {
  printf '[%4ds] %s\n' "$SECONDS" "$*"
}

# Makes a disk that starts as another one, and keeps its changes to itself.
# branch_disk FROM NEW
branch_disk() {
  qemu-img create -q -f qcow2 -F qcow2 -b "$work/$1.qcow2" "$work/$2.qcow2"
}

# Boots $work/DISK.qcow2, and has it run a function of guest/scenarios.sh and power off. The guest
# gets guest/ and the folder $job on one disk, and leaves $work/results/SCENARIO on another. It can reach
# nothing outside, except the loopback address in $forward.
# boot DISK SCENARIO [QEMU_FLAG...]
boot() {
  local results=$work/results/$2 network=user,restrict=on,ipv6=off,net=192.0.2.0/24,host=192.0.2.1
  # The guest's clock counts instructions, a billion to the second. So it is a slow machine, but
  # not a starved one, whatever the host does. Idle time is skipped, unless the host has to answer.
  local sleep=off
  [[ -z ${forward:-} ]] || sleep=on network+=",guestfwd=tcp:192.0.2.100:4317-cmd:socat STDIO TCP:$forward"
  say "booting: $2"
  rm --recursive --force "$results" "$results.tar"
  mkdir --parents "$results"
  tar --create --file "$results.job" --directory "$root/tests/node/guest" . ${job:+--directory "$job" .}
  truncate --size 1G "$results.tar"
  timeout --foreground 1h qemu-system-x86_64 -accel tcg,tb-size=1024 -cpu Westmere -m 4G \
    -icount "shift=0,sleep=$sleep" -rtc "base=${date:-utc},clock=vm" \
    -nodefaults -display none -no-reboot -serial "file:$results.console" \
    -kernel "$work/vmlinuz" -initrd "$work/initrd.img" \
    -append "root=/dev/vda rw console=ttyS0 quiet mitigations=off net.ifnames=0 tsc=reliable norandmaps panic=1 scenario=$2" \
    -drive "if=virtio,cache=unsafe,file=$work/$1.qcow2" \
    -drive "if=virtio,format=raw,readonly=on,file=$results.job" \
    -drive "if=virtio,format=raw,file=$results.tar" \
    -nic "$network,model=virtio-net-pci" -device virtio-rng-pci "${@:3}"
  tar --extract --touch --file "$results.tar" --directory "$results"
  rm "$results.tar" "$results.job"
  [[ -e $results/finished ]] || fail "$2 did not finish: see $results.console"
}
