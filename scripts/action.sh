#!/usr/bin/env bash
# The one step of action.yml. It finds the program for the Action's ref, and runs it.
set -euo pipefail
source_dir=$(cd "$(dirname "$0")/.." && pwd)
token=${HANDOFF_ACTION_TOKEN:-}
unset HANDOFF_ACTION_TOKEN GITHUB_TOKEN GH_TOKEN GITHUB_ENTERPRISE_TOKEN GH_ENTERPRISE_TOKEN
repository=${HANDOFF_ACTION_REPOSITORY:-}
ref=${HANDOFF_ACTION_REF:-}
cache=${RUNNER_TOOL_CACHE:-${RUNNER_TEMP:-/tmp}}/handoff
machine=$(uname -s)-$(uname -m)

die() {
	echo "::error title=Handoff could not start::$1"
	exit 2
}

# Only a tag of a whole version can be a release. A tag such as v1 moves.
is_release() { [[ -n $repository && $ref =~ ^v[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?$ ]]; }

# download fails only if the tag has no release here, as in a fork.
download() {
	program=$cache/${repository//\//-}-$ref-$machine/handoff
	[ ! -x "$program" ] || return 0
	local status=0 no_release=3
	HANDOFF_RELEASES_URL=${HANDOFF_RELEASES_URL:-${GITHUB_SERVER_URL:-}/$repository/releases} \
		HANDOFF_INSTALL_DIR=$(dirname "$program") sh "$source_dir/scripts/install.sh" "$ref" >/dev/null || status=$?
	[ "$status" != "$no_release" ] || return 1
	[ "$status" = 0 ] || die "The release $ref could not be downloaded, or does not match its checksum."
}

# The name of a branch says nothing of its content, so a build is kept under a hash of the source.
hash_source() (
	cd "$source_dir"
	find . \( -name .git -o -path ./bin -o -name testdata -o -name '*_test.go' \) -prune -o -type f -print0 |
		LC_ALL=C sort -z | xargs -0 cat | git hash-object --stdin
)

# GitHub's macOS runners have Go only in their tool cache.
find_go() {
	command -v go || printf '%s\n' "${RUNNER_TOOL_CACHE:-}"/go/*/*/bin/go | tail -n 1
}

build() {
	program=$cache/source-$(hash_source)-$machine/handoff
	[ ! -x "$program" ] || return 0
	local go
	go=$(find_go)
	[ -x "$go" ] || die "Building Handoff at this ref needs Go. Add actions/setup-go before this step, or use a release's tag."
	echo "Building Handoff. A release's tag would be downloaded instead."
	# The job's own settings for Go are for its project. An older Go fetches the version that go.mod names.
	(cd "$source_dir" && GOTOOLCHAIN=auto GOFLAGS=-mod=readonly GOWORK=off GOOS='' GOARCH='' GOEXPERIMENT='' CGO_ENABLED=0 \
		"$go" build -buildvcs=false -o "$program.$$" ./cmd/handoff) || die "Handoff could not be built."
	mv "$program.$$" "$program"
}

case ${RUNNER_OS:-}-$machine in
Windows-* | *-MINGW* | *-MSYS*)
	die "Handoff does not run on Windows. Run this job on Linux or macOS. Your Windows jobs still count as evidence."
	;;
esac
command -v git >/dev/null || die "Handoff needs git, which this job's runner or container lacks."

program=${HANDOFF_ACTION_BINARY:-}
if [ -z "$program" ]; then
	{ is_release && download; } || build
fi
command -v "$program" >/dev/null || die "The input 'binary' names no program."

exec "$program" action --path="${HANDOFF_ACTION_FOLDER:-.}" --ci-timeout="${HANDOFF_ACTION_CI_TIMEOUT:-30m}" \
	--install="${HANDOFF_ACTION_INSTALL:-false}" --probe="${HANDOFF_ACTION_PROBE:-false}" <<<"$token"
