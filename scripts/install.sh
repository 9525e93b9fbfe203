#!/bin/sh
# Downloads a release of Handoff, verifies its checksum, and installs the program.
#
#   install.sh [TAG]       the default is the latest release
#   HANDOFF_INSTALL_DIR    the default is /usr/local/bin if it is writable, or else ~/.local/bin
#   HANDOFF_RELEASES_URL   the default is the project's releases on GitHub
#
# Exit status: 3 if there is no such release for this machine, 1 for any other failure.
set -eu

fail() {
	echo "handoff: $2" >&2
	exit "$1"
}

sha256() {
	if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -d ' ' -f 1
}

# Nothing runs until the last line has arrived, in case the script itself is cut short.
main() {
	case $(uname -s) in
	Linux) system=linux ;;
	Darwin) system=darwin ;;
	*) fail 3 "there is no release for $(uname -s). On Windows, use WSL." ;;
	esac
	case $(uname -m) in
	x86_64 | amd64) arch=amd64 ;;
	aarch64 | arm64) arch=arm64 ;;
	*) fail 3 "there is no release for $(uname -m)." ;;
	esac
	command -v curl >/dev/null || fail 1 "the download needs curl."

	releases=${HANDOFF_RELEASES_URL:-https://github.com/handoff-gate/handoff/releases}
	from=$releases/latest/download
	[ -z "${1:-}" ] || from=$releases/download/$1
	dir=${HANDOFF_INSTALL_DIR:-}
	[ -n "$dir" ] || [ ! -w /usr/local/bin ] || dir=/usr/local/bin
	dir=${dir:-$HOME/.local/bin}
	work=$(mktemp -d)
	trap 'rm -rf "$work"' EXIT

	curl -fsSL --retry 2 -o "$work/checksums.txt" "$from/checksums.txt" || fail 3 "there is no release at $from."
	line=$(grep -E "^[0-9a-f]{64}  handoff_[0-9A-Za-z.+-]+_${system}_$arch\.tar\.gz$" "$work/checksums.txt") ||
		fail 3 "the release at $from has nothing for $system on $arch."
	archive=${line##* }
	curl -fsSL --retry 2 -o "$work/archive" "$from/$archive" || fail 1 "$archive could not be downloaded."
	[ "$(sha256 <"$work/archive")" = "${line%% *}" ] || fail 1 "$archive does not match its checksum, and was not installed."

	tar -xzf "$work/archive" -C "$work" handoff
	mkdir -p "$dir"
	cp "$work/handoff" "$dir/handoff.$$"
	chmod 755 "$dir/handoff.$$"
	mv "$dir/handoff.$$" "$dir/handoff"
	echo "Installed $dir/handoff"
	case :$PATH: in
	*:"$dir":*) ;;
	*) echo "Add $dir to your PATH." ;;
	esac
}

main "$@"
