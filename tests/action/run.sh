#!/usr/bin/env bash
# run.sh BINARY runs the Action's script as a runner would, and has it install what a release packs.
set -euo pipefail
binary=$(realpath "$1")
root=$(realpath "$(dirname "$0")/../..")
work=$(mktemp --directory)
trap 'rm --recursive "$work"' EXIT
cd "$work"
mkdir 'runner temp'
cp --recursive "$root/examples/model-written/usual" 'usual run'
cp --recursive "$root/examples/model-written/slow" 'slow run'
"$binary" show --format json 'usual run' >'base line.json'

# The script gets the variables that action.yml sets, and no others.
mapfile -t unset_inputs < <(sed --quiet --regexp-extended 's/^ +([A-Z_]+): \$\{\{.*/\1=/p' "$root/action.yml")

fail() {
  echo "FAILED: $name: $*" >&2
  tail --verbose --lines 40 log summary outputs >&2
  exit 1
}

has() { grep --quiet --fixed-strings -- "$2" "$1" || fail "$1 lacks: $2"; }
lacks() { ! grep --quiet --fixed-strings -- "$2" "$1" || fail "$1 has: $2"; }
has_report() { has "$(sed --quiet 's/^report=//p' outputs)" '<!DOCTYPE html>'; }

# Commands are off from the first line. After they resume, only a failure's one annotation follows.
check_commands() {
  local token after
  token=$(sed --quiet '1s/^::stop-commands:://p' log)
  [[ $token =~ ^[0-9a-f]{64}$ && $token != "${last_token:-}" ]] || fail "commands are not stopped with a new token"
  last_token=$token
  after=$(sed --quiet "/^::$token::\$/,\$p" log)
  local wanted="^::$token::\$"
  (($1 == 0)) || wanted="^::$token::"$'\n'"::error title=kube-retrace::[A-Za-z ,.'-]+\$"
  [[ $after =~ $wanted ]] || fail "commands resume with: $after"
  [[ ! -s stderr ]] || fail "standard error may be read after commands resume: $(<stderr)"
}

# act NAME STATUS [VARIABLE=VALUE]...
act() {
  name=$1
  local status=0
  echo "$name"
  truncate --size 0 summary outputs
  env --ignore-environment PATH="$PATH" RUNNER_TEMP="$work/runner temp" RUNNER_OS=Linux RUNNER_ARCH=X64 \
    GITHUB_STEP_SUMMARY="$work/summary" GITHUB_OUTPUT="$work/outputs" GITHUB_SERVER_URL="file://$work/server" \
    "${unset_inputs[@]}" INPUT_BINARY="$binary" "${@:3}" bash "$root/.github/scripts/action.sh" >log 2>stderr || status=$?
  ((status == $2)) || fail "the status is $status, not $2"
  [[ $(grep --invert-match "^report=$work/runner temp/" outputs) == "status=$2" ]] || fail "wrong outputs"
  check_commands "$2"
}

usual='INPUT_LOGS=usual run' slow='INPUT_LOGS=slow run' baseline='INPUT_BASELINE=base line.json'

act "with no limit it only reports" 0 "$slow"
has summary 'The start-up took 66.3 s'
lacks summary Gate
has_report

act "a gate passes" 0 "$usual" "$baseline" INPUT_MAX_REGRESSION=50
has summary 'Gate passed'

act "a gate fails, and leaves its report" 3 "$slow" "$baseline" INPUT_MAX_REGRESSION=50
has summary 'the limit is 50%'
has_report

act "another time is gated" 0 "$slow" "$baseline" INPUT_MAX_REGRESSION=50 INPUT_GATE=api
has summary 'Gate passed'

act "a time limit needs no baseline" 3 "$slow" INPUT_MAX_TIME=1m
has summary 'the limit is 60.0 s'

act "a baseline is not held to the time limit" 0 "$usual" 'INPUT_BASELINE=slow run' INPUT_MAX_TIME=1m
has summary 'than the baseline'
has summary 'Gate passed'
act "a run beside a baseline is" 3 "$slow" "$baseline" INPUT_MAX_TIME=1m
has summary 'the limit is 60.0 s'

act "rules and a zone are passed on" 0 INPUT_LOGS="$root/examples/rules/journal.log" \
  INPUT_RULES="$root/examples/rules/vaultd.toml" INPUT_TIMEZONE=Europe/Berlin
has summary vaultd

act "a wrong zone is refused" 2 "$usual" INPUT_TIMEZONE=Nowhere
has log Nowhere

echo 'not a log' >'some notes.log'
for logs in 'some notes.log' 'no such folder'; do
  for limit in '' 1m; do
    act "unreadable logs fail: $logs, limit '$limit'" 1 INPUT_LOGS="$logs" INPUT_MAX_TIME="$limit"
    has log "$logs"
    has summary 'could not be read'
    lacks outputs report=
  done
done

for limit in INPUT_MAX_REGRESSION=50 INPUT_MAX_TIME=1m; do
  act "a missing baseline is no pass: $limit" 1 "$usual" INPUT_BASELINE=gone.json "$limit"
  has summary undecided
  has_report
done

act "logs are required" 2
has summary "'logs' is required"
act "a regression needs a baseline" 2 "$slow" INPUT_MAX_REGRESSION=50
has summary "needs 'baseline'"
act "a gate needs a limit" 2 "$slow" "$baseline" INPUT_GATE=api
has summary "'gate' needs"
act "a missing binary fails" 1 "$usual" INPUT_BINARY=./gone
has summary 'could not be run'

# shellcheck disable=SC2016 # It must stay unexpanded.
odd='--help $(touch ran) `touch ran`; touch ran " * '$'\n::warning::x\nstatus=0 ##[warning]x'
cp --recursive 'slow run' "./$odd"
cp 'base line.json' "./$odd.json"
act "a path is only a path" 3 INPUT_LOGS="$odd" INPUT_BASELINE="$odd.json" INPUT_MAX_REGRESSION=50
has summary 'the limit is 50%'
for input in MAX_REGRESSION MAX_TIME GATE TIMEZONE; do
  act "$input is only a value" 2 "$usual" "$baseline" INPUT_MAX_TIME=1m "INPUT_$input=$odd"
  has log 'touch ran'
done

# shellcheck disable=SC2016
sed 's/connect: connection refused/& ##[warning]x $(touch ran)/' "$root/examples/no-etcd-1.34/apiserver.log" >odd.log
act "a quoted line is only text" 0 INPUT_LOGS=odd.log
has log '##[warning]x'
[[ ! -e ran ]] || fail "a shell ran an input or a log"

# A release, in a folder that stands for the server. Its binary is a wrapper, which is quick to pack.
version=$("$binary" --version)
tag=v${version##* }
release=server/owner/name/releases/download/$tag
printf '#!/usr/bin/env bash\necho released >&2\nexec %q "$@"\n' "$binary" >kube-retrace
chmod +x kube-retrace
package() { GITHUB_REF_TYPE=tag GITHUB_REF_NAME=$1 "$root/.github/scripts/package.sh" kube-retrace "$2" "$release"; }
released=("$usual" INPUT_BINARY= ACTION_REPOSITORY=owner/name)

act "a missing release fails" 1 "${released[@]}"
has summary 'could not be downloaded'

name="a tag must be the crate's version"
! package v999.0.0 x86_64-unknown-linux-musl 2>log || fail "it was packed"
has log 'the tag is v999.0.0'

while read -r target; do
  package "$tag" "$target"
done < <(grep --only-matching --perl-regexp '\{ target: \K[^,]+' "$root/.github/workflows/release.yml")
(cd "$release" && sha256sum --check --strict --quiet ./*.sha256)
while read -r os arch target; do
  act "$os on $arch gets its release" 0 "${released[@]}" RUNNER_OS="$os" RUNNER_ARCH="$arch"
  has log "kube-retrace-$target.tar.gz"
  has log released
done <<'END'
Linux X64 x86_64-unknown-linux-musl
Linux ARM64 aarch64-unknown-linux-musl
macOS X64 x86_64-apple-darwin
macOS ARM64 aarch64-apple-darwin
Windows X64 x86_64-pc-windows-msvc
END

act "another runner needs a binary" 2 "${released[@]}" RUNNER_ARCH=X86
has summary 'No release is built'
act "a local copy needs a binary" 2 "${released[@]}" ACTION_REPOSITORY=
has summary 'A local copy'

cp "$release"/kube-retrace-{aarch64,x86_64}-unknown-linux-musl.tar.gz
act "a changed archive is not run" 1 "${released[@]}"
has summary 'does not match its checksum'
lacks log released

name="action.yml puts no value into a script"
[[ $(grep --extended-regexp '^[ -]+run:' "$root/action.yml") =~ ^\ +run:\ bash\ [^{]+$ ]] || fail "it has another script"
