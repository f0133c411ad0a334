#!/usr/bin/env bash
# Deploys `follow` in all four ways of examples/ at once, troubles it, and runs the fleet's Job.

jaeger=192.0.2.100:4317
kept=/var/log/kept
declare -A ports=([unit]=9464 [static-pod]=9465 [patch]=9466 [daemonset]=9467)

# Prints a manifest with the endpoint set. Four followers share a node here, so each also gets a
# port, a state folder and a resource attribute of its own.
# deployed WAY FILE
deployed() {
  sed --regexp-extended "s/collector.example.com:4317/$jaeger/; s/9464/${ports[$1]}/
    s|( path: /var/lib/kube-retrace)|\1-$1|
    s/^( *)- name: OTEL_EXPORTER_OTLP_ENDPOINT/\1- {name: OTEL_RESOURCE_ATTRIBUTES, value: way=$1}\n&/" "examples/kubernetes/$2"
}

# The kubelet deletes old logs, and the replay needs them all.
link_pod_logs() {
  local - inode file
  set +x
  mkdir --parents "$kept"
  while sleep 2; do
    find /var/log/pods -regextype posix-extended -regex '.*/kube-system_.*/[0-9]+\.log[-.0-9]*' -not -path '*/kube-retrace/*' -printf '%i %P\n' 2>/dev/null |
      while read -r inode file; do
        [[ -e $kept/${file%.log*}/$inode ]] ||
          { mkdir --parents "$kept/${file%.log*}" && ln "/var/log/pods/$file" "$kept/${file%.log*}/$inode"; } || true
      done || true
  done
}

# Joins the rotated parts of each container's run, oldest first.
keep_pod_logs() {
  local run part
  for run in "$kept"/*/*/*; do
    mkdir --parents "${results:?}/whole/pods/$(dirname "${run#"$kept"/}")"
    for part in "$run"/*; do echo "$(head --bytes 30 "$part" | tr ' ' _) $part"; done | sort | awk '{print $NF}' |
      xargs cat >"$results/whole/pods/${run#"$kept"/}.log"
  done
  echo "$(($(find "$kept" -type f | wc --lines) - $(find "$kept" -mindepth 3 -type d | wc --lines))) rotations," \
    "$(find "$kept" -path '*/kube-apiserver/*' -type d | wc --lines) runs of the apiserver" >"$results/troubles.txt"
}

followers() {
  pgrep --full '^\S*kube-retrace follow'
}

all_follow() {
  (($(followers | wc --lines) == ${#ports[@]}))
}

# Keeps each follower's counters, peak memory and share of a CPU.
measure() {
  local pid way
  for pid in $(followers); do
    way=$(grep --null-data --only-matching --perl-regexp 'way=\K.*' "/proc/$pid/environ" | tr --delete '\0')
    echo "$way $(awk '/VmHWM/ {printf "%.1f MiB", $2 / 1024}' "/proc/$pid/status") $(ps --pid "$pid" --format %cpu=)% of a CPU" >>"$results/usage.txt"
    nsenter --target "$pid" --net curl --silent --fail --max-time 30 "http://127.0.0.1:${ports[$way]}/metrics" |
      sed --quiet "s/^kube_retrace_/$way /p" >>"$results/metrics.txt"
  done
}

check_unit_sees_no_secret() {
  local view path
  view=/proc/$(systemctl show --property MainPID --value kube-retrace)/root
  [[ -d $view/var/log/pods ]]
  for path in /etc/shadow /etc/kubernetes /var/lib/etcd /var/lib/kubelet /var/log/journal; do
    [[ -e $path && ! -e $view$path ]]
  done
}

# The kubelet starts a container again when it is killed.
crash_loop_apiserver() {
  local crash
  for crash in 1 2 3; do
    wait_until pgrep --exact kube-apiserver
    sleep $((crash * 3))
    pkill --signal KILL --exact kube-apiserver
    sleep 3
  done
}

sidecar() {
  link_pod_logs &
  ctr --namespace k8s.io images import kube-retrace.tar
  install kube-retrace /usr/local/bin
  printf 'OTEL_EXPORTER_OTLP_ENDPOINT=http://%s\nOTEL_RESOURCE_ATTRIBUTES=way=unit\n' "$jaeger" >/etc/default/kube-retrace
  mkdir --mode 700 /var/log/kube-retrace
  cp examples/*.service /etc/systemd/system
  systemctl enable --now kube-retrace kube-retrace-journal
  mkdir --parents patches /etc/kubernetes/manifests
  deployed static-pod static-pod.yaml >/etc/kubernetes/manifests/kube-retrace.yaml
  # shellcheck disable=SC2094 # The first is under examples/kubernetes.
  deployed patch patches/kube-apiserver+json.yaml >patches/kube-apiserver+json.yaml

  configure 's/extraArgs: \[\]/extraArgs: [{name: vmodule, value: trace=2}]/; $ a containerLogMaxSize: 16Ki'
  kubeadm_init
  deployed daemonset daemonset.yaml | kubectl apply --validate=false --filename pod-network.yaml --filename -
  wait_for_dns
  wait_until all_follow
  check_unit_sees_no_secret
  measure

  crash_loop_apiserver
  # shellcheck disable=SC2046 # A word for each.
  kill -KILL $(followers)
  wait_until kubectl get --raw /readyz
  wait_until all_follow
}

is_firing() {
  curl --silent --get http://127.0.0.1:9090/api/v1/query --data-urlencode "query=ALERTS{alertstate=\"firing\",$1}" |
    jq --exit-status '.data.result | length > 0'
}

# Gives the scheduler a flag that no longer exists, while Prometheus scrapes the static pod.
check_alert() {
  local manifest=/etc/kubernetes/manifests/kube-scheduler.yaml cause='alertname="KubeRetraceCause",cause="bad-flag"' prometheus injected
  cat >prometheus.yaml <<END
global: {scrape_interval: 5s, evaluation_interval: 5s}
rule_files: [examples/alerts.yaml]
scrape_configs: [{job_name: kube-retrace, static_configs: [{targets: ["127.0.0.1:${ports[static-pod]}"]}]}]
END
  prometheus --config.file prometheus.yaml --storage.tsdb.path /tmp/prometheus --web.listen-address 127.0.0.1:9090 &
  prometheus=$!
  wait_until curl --silent --fail http://127.0.0.1:9090/-/ready
  sleep 20
  if is_firing "$cause"; then return 1; fi
  injected=$SECONDS
  sed 's/^    - kube-scheduler$/&\n    - --insecure-port=0/' "$manifest" >scheduler.yaml
  cp scheduler.yaml "$manifest"
  wait_until is_firing "$cause"
  echo "the alert fired $((SECONDS - injected)) s after the fault was injected" >"$results/alert.txt"
  kill "$prometheus"
}

run_fleet() {
  ctr --namespace k8s.io images import collector.tar
  cp --recursive runs /srv
  chmod --recursive a+rX /srv/runs
  kubectl taint nodes --all node-role.kubernetes.io/control-plane-
  kubectl create configmap kube-retrace-gateway --from-file=otel-collector.yaml
  # The node has one CPU.
  sed --regexp-extended "s/jaeger:4317/$jaeger/; s/(requests: \{cpu:) [^,]*/\1 10m/" examples/kubernetes/fleet.yaml |
    kubectl apply --validate=false --filename bundles.yaml --filename -
  kubectl wait --timeout 15m --for condition=Complete job/kube-retrace-fleet
  kubectl get job/kube-retrace-fleet --output json | jq --compact-output .status >"$results/job.json"
}

sidecar_rebooted() {
  link_pod_logs &
  wait_until kubectl get --raw /readyz
  wait_until all_follow
  run_fleet
  check_alert

  # With the logs still, the followers close all that is open. A pod that is not seen to run takes 20 minutes.
  systemctl stop kubelet
  pkill --signal STOP --exact 'etcd|kube-(apiserver|scheduler|controller)'
  sleep 1230
  measure
  keep_pod_logs
  cp /var/log/kube-retrace/journal.log{.1,} "$results/whole"
  pkill --signal KILL --exact 'etcd|kube-(apiserver|scheduler|controller)'
}
