#!/usr/bin/env bash
# Runs `follow` and the fleet's Job in the guest, and compares what reaches Jaeger with a replay.
set -euo pipefail
# shellcheck source=tests/node/common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=tests/node/images.sh
source "$root/tests/node/images.sh"
binary=$work/target/x86_64-unknown-linux-musl/release/kube-retrace
results=$work/results/sidecar-rebooted
port=${FIRST_PORT:-24317}
query=127.0.0.1:$((port + 2))
export forward=127.0.0.1:$port job=$work/sidecar-job
unset "${!OTEL_@}"

# Puts what the Dockerfile would, and the rest that the guest needs, in $job.
pack_job() {
  local image bundle
  CARGO_TARGET_DIR=$work/target cargo build --quiet --release --locked --bin kube-retrace \
    --manifest-path "$root/Cargo.toml" --target x86_64-unknown-linux-musl
  mkdir --parents "$job/runs"
  cp --recursive "$binary" "$root/examples" "$root/otel-collector.yaml" "$job"

  image=$(mktemp --directory)
  install -D --mode 644 {,"$image"}/etc/ssl/certs/ca-certificates.crt
  install --directory --mode 1777 "$image/tmp"
  install "$binary" "$image"
  pack_image "$image" localhost/kube-retrace:0.1.0 '{"Entrypoint": ["/kube-retrace"], "User": "65532:65532"}' "$job/kube-retrace.tar"

  image=$(mktemp --directory)
  copy_programs / "$image" "$backends/collector"
  pack_image "$image" docker.io/otel/opentelemetry-collector:0.165.0 '{"Entrypoint": ["/usr/local/bin/collector"]}' "$job/collector.tar"

  for bundle in {1..12}; do
    tar --create --gzip --file "$job/runs/$bundle.tar.gz" --directory "$root/examples" cluster-1.29
  done
}

# Prints a line for each span of OTLP/JSON: who sent it, its ids, times, name, error and attributes.
list_spans() {
  jq --raw-output '(.result // .).resourceSpans[]? |
    (.resource.attributes | map({key, value: .value.stringValue}) | from_entries) as $resource |
    .scopeSpans[].spans[] | [$resource.way // if $resource["retrace.run"] then "fleet" else "replay" end,
      .traceId, .spanId, .parentSpanId, .startTimeUnixNano, .endTimeUnixNano, .name, .status.message,
      (.attributes // [] | map("\(.key)=\(.value[])") | sort | join(" "))] | @tsv'
}

spans_in_jaeger() {
  local service
  # A trace comes back once for each of its services, and a span that was sent twice is there twice.
  curl --silent --fail --noproxy '*' "http://$query/api/v3/services" | jq --raw-output '.services[]' |
    while read -r service; do
      curl --silent --fail --noproxy '*' --get "http://$query/api/v3/traces" --data-urlencode "query.service_name=$service" \
        --data 'query.start_time_min=2020-01-01T00:00:00Z&query.start_time_max=2100-01-01T00:00:00Z' \
        --data 'query.num_traces=99999&query.raw_traces=true' | list_spans
    done | sort --unique
}

has_counted_gap() {
  grep --quiet --extended-regexp "^$1 \S*gaps_total [1-9]" "$work"/results/sidecar*/metrics.txt
}

# compare WAY <OTLP_JSON
compare() {
  local replayed=$results/$1.replayed arrived=$results/$1.arrived
  list_spans | cut --fields 2- | sort --unique >"$replayed"
  sed --quiet "s/^$1\t//p" "$results/jaeger.tsv" | sort >"$arrived"
  echo "$1: $(wc --lines <"$replayed") spans in the replay, $(comm -23 "$replayed" "$arrived" | wc --lines) missing" \
    "and $(comm -13 "$replayed" "$arrived" | wc --lines) more in Jaeger"
  # A gap excuses a span that is missing, but none that is wrong.
  [[ -s $arrived && -z $(comm -13 "$replayed" "$arrived") ]] && { cmp --silent "$replayed" "$arrived" || has_counted_gap "$1"; }
}

[[ -x $backends/jaeger && -x $backends/collector ]] || fail "no back ends in $backends: run .ci/run"
pack_job
JAEGER_GRPC_LISTEN=$forward JAEGER_HTTP_LISTEN=127.0.0.1:$((port + 1)) JAEGER_UI_LISTEN=$query \
  JAEGER_QUERY_GRPC_LISTEN=127.0.0.1:$((port + 3)) OTEL_TRACES_SAMPLER=always_off \
  "$backends/jaeger" --config "$root/examples/jaeger.yaml" 2>"$work/jaeger.log" &
jaeger=$!
trap 'kill "$jaeger"; rm --recursive "$job"' EXIT

branch_disk installed sidecar
boot sidecar sidecar
boot sidecar sidecar-rebooted
spans_in_jaeger >"$results/jaeger.tsv"

grep --perl-regexp '^[1-9]\d* rotations, ([4-9]|\d\d) runs' "$results/troubles.txt" || fail "too few troubles: $(<"$results/troubles.txt")"
cat "$results/alert.txt"
for boot in "$work"/results/sidecar{,-rebooted}; do
  cat "$boot/usage.txt"
  grep --extended-regexp 'gaps_total|late_total|dropped_total|rejected_total' "$boot/metrics.txt"
done
status=0
# The resource's attributes go into the ids.
OTEL_RESOURCE_ATTRIBUTES=way=patch "$binary" export --output - --layout requests "$results/whole/pods" 2>/dev/null | compare patch || status=1
for way in static-pod daemonset unit; do
  OTEL_RESOURCE_ATTRIBUTES=way=$way "$binary" export --output - --layout requests "$results/whole" 2>/dev/null | compare "$way" || status=1
done
# A run's path goes into its ids, so the bundles must lie at /runs, as they do for the Job.
mkdir "$job/tmp"
chroot "$job" /kube-retrace export --output - --runs-in /runs 2>/dev/null | compare fleet || status=1
exit "$status"
