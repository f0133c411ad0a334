#!/usr/bin/env bash
# The step of action.yml that writes the report and the job's summary, and applies the gate.
set -euo pipefail
# shellcheck source=.github/scripts/common.sh
source "$(dirname "$0")/common.sh"

# The runner obeys `::command::` at the start of a line, and `##[command]` anywhere in one. Logs and
# paths may hold either, so commands are off until the end. One stream keeps the lines in order.
exec 2>&1
token=$(head -c 32 /dev/urandom | digest)
echo "::stop-commands::$token"

# This becomes part of a command, so it never quotes an input or a log.
problem="kube-retrace could not be run."

finish() {
  local status=$?
  ((status <= 3)) || status=1
  printf '\n::%s::\n' "$token"
  echo "status=$status" >>"$GITHUB_OUTPUT"
  if ((status != 0)); then
    echo "::error title=kube-retrace::$problem"
    printf '\n%s\n' "$problem" >>"$GITHUB_STEP_SUMMARY"
  fi
  exit "$status"
}
trap finish EXIT

fail() {
  problem=$2
  exit "$1"
}

check_inputs() {
  [[ $INPUT_LOGS ]] || fail 2 "The input 'logs' is required."
  # Given one folder, `compare` would judge its entries against each other.
  [[ $INPUT_BASELINE || ! $INPUT_MAX_REGRESSION ]] || fail 2 "The input 'max-regression' needs 'baseline'."
  [[ $INPUT_MAX_REGRESSION$INPUT_MAX_TIME || ! $INPUT_GATE ]] ||
    fail 2 "The input 'gate' needs 'max-regression' or 'max-time'."
}

# Sets $binary to that of the release which has this checkout's version.
download() {
  local target name url file sum
  case $RUNNER_OS-$RUNNER_ARCH in
    Linux-X64) target=x86_64-unknown-linux-musl ;;
    Linux-ARM64) target=aarch64-unknown-linux-musl ;;
    macOS-X64) target=x86_64-apple-darwin ;;
    macOS-ARM64) target=aarch64-apple-darwin ;;
    Windows-X64) target=x86_64-pc-windows-msvc ;;
    *) fail 2 "No release is built for this runner. Set the input 'binary'." ;;
  esac
  [[ $ACTION_REPOSITORY ]] || fail 2 "A local copy of the Action has no releases. Set the input 'binary'."
  name=kube-retrace-$target
  url=$GITHUB_SERVER_URL/$ACTION_REPOSITORY/releases/download/v$(crate_version)
  for file in "$name.tar.gz" "$name.tar.gz.sha256"; do
    echo "Downloading $url/$file"
    curl --fail --silent --show-error --location --retry 3 --max-time 300 --output "$work/$file" "$url/$file" ||
      fail 1 "The release could not be downloaded. Use the Action at a released version, or set the input 'binary'."
  done
  read -r sum _ <"$work/$name.tar.gz.sha256" || true
  [[ $(digest <"$work/$name.tar.gz") == "$sum" ]] || fail 1 "The download does not match its checksum."
  # GNU tar would take the drive of a Windows path for a host.
  (cd "$work" && tar -xzf "$name.tar.gz") || fail 1 "The download could not be unpacked."
  binary=$work/$name/kube-retrace
}

# Runs a subcommand, and adds what it prints to the job's summary.
summarise() {
  echo >>"$GITHUB_STEP_SUMMARY"
  "$binary" "$1" --format=markdown "${@:2}" | tee -a "$GITHUB_STEP_SUMMARY"
}

check_inputs
work=$(mktemp -d "$RUNNER_TEMP/kube-retrace.XXXXXX")
binary=$INPUT_BINARY
[[ $binary ]] || download
"$binary" --version || exit 1

# With `=` and `--`, a value that begins with a dash stays a value.
reading=(${INPUT_RULES:+"--rules=$INPUT_RULES"} ${INPUT_TIMEZONE:+"--timezone=$INPUT_TIMEZONE"} --)

read_status=0
"$binary" report "--output=$work/report.html" "${reading[@]}" "$INPUT_LOGS" </dev/null || read_status=$?
if [[ -f $work/report.html ]]; then
  echo "report=$work/report.html" >>"$GITHUB_OUTPUT"
  summarise show "${reading[@]}" "$INPUT_LOGS" </dev/null || read_status=$?
fi

gate_status=0
# With a time as its only limit, `compare` would hold the baseline to it too. So that is only shown.
if [[ $INPUT_BASELINE && $INPUT_MAX_TIME && ! $INPUT_MAX_REGRESSION ]]; then
  summarise compare "${reading[@]}" "$INPUT_BASELINE" "$INPUT_LOGS" </dev/null || gate_status=$?
  INPUT_BASELINE=
fi
if [[ $INPUT_BASELINE$INPUT_MAX_TIME ]]; then
  summarise compare \
    ${INPUT_MAX_REGRESSION:+"--max-regression=$INPUT_MAX_REGRESSION"} \
    ${INPUT_MAX_TIME:+"--max-time=$INPUT_MAX_TIME"} \
    ${INPUT_GATE:+"--gate=$INPUT_GATE"} \
    "${reading[@]}" ${INPUT_BASELINE:+"$INPUT_BASELINE"} "$INPUT_LOGS" </dev/null || gate_status=$?
fi

case $gate_status,$read_status in
  0,0) ;;
  3,*) fail 3 "The gate failed. The job's summary says why." ;;
  2,* | *,2) fail 2 "kube-retrace refused an input. The step's log says why." ;;
  *,0) fail 1 "The comparison is undecided. The step's log says why." ;;
  *) fail 1 "The logs could not be read. The step's log says why." ;;
esac
