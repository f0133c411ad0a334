#!/usr/bin/env bash
# What an operator does on the node, and what is kept of it.

# kubeadm_init [FLAG...]
kubeadm_init() {
  mkdir --parents patches
  kubeadm init --config kubeadm.yaml --skip-token-print --ignore-preflight-errors NumCPU "$@" >"${results:?}/kubeadm.log" 2>&1
}

# Changes kubeadm.yaml, and fails if that changed nothing.
# configure SED_SCRIPT
configure() {
  sed --in-place=.before "$1" kubeadm.yaml
  ! cmp --silent kubeadm.yaml kubeadm.yaml.before
}

# wait_until COMMAND...
wait_until() {
  local - deadline=$((SECONDS + 600))
  set +x
  until "$@" >/dev/null 2>&1; do
    ((SECONDS < deadline)) || return 1
    sleep 3
  done
}

wait_for_dns() {
  wait_until kubectl wait --timeout 10m --namespace kube-system --for condition=Available deployment/coredns
}

keep_logs() {
  mkdir --parents "$results/logs"
  journalctl --boot --quiet --output short-iso-precise >"$results/logs/journal.log"
  [[ ! -d /var/log/pods ]] || cp --recursive --preserve=timestamps /var/log/pods "$results/logs"
  [[ ! -e $results/kubeadm.log ]] || mv "$results/kubeadm.log" "$results/logs"
}

# Keeps when each milestone was reached, by the record of systemd, the disk, containerd and the API.
keep_truth() {
  local records=/var/lib/containerd/io.containerd.grpc.v1.cri/containers id name
  kubectl get nodes,pods --all-namespaces --output json >"$results/api.json"
  {
    echo "runtime_ready systemd $(systemctl show containerd --timestamp=us+utc --value --property ActiveEnterTimestamp |
      date --utc --file - +%FT%T.%6NZ)"
    # The kubelet makes this folder as it starts. Its event is lost, since kubeadm soon restarts it.
    echo "kubelet_started disk $(stat --format %w /var/log/containers | date --utc --file - +%FT%T.%6NZ)"
    jq --raw-output '.items[] | select(.kind == "Node") |
      "node_registered api \(.metadata.creationTimestamp)",
      "node_ready api \(.status.conditions[] | select(.type == "Ready").lastTransitionTime)"' "$results/api.json"
    jq --raw-output '.items[].status.containerStatuses[]? |
      {etcd: "etcd_container_started", "kube-apiserver": "apiserver_container_started", coredns: "dns_started"}[.name] as $name |
      select($name) | "\($name) \(.containerID | ltrimstr("containerd://"))"' "$results/api.json" |
      while read -r name id; do
        echo "$name containerd $(jq --raw-output '"@\(.StartedAt / 1e9)"' "$records/$id/status" | date --utc --file - +%FT%T.%6NZ)"
      done
  } | sort --key 3 | awk '!seen[$1]++' >"$results/truth.txt"
}
