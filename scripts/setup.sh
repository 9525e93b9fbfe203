#!/bin/sh
# Installs what the demo needs on Debian or Ubuntu. An option adds more:
#   --test      Node, Python, pytest and Redis, for the quick tests
#   --test-all  those, PostgreSQL, Chromium, nektos/act, three coding agents, and a C compiler for Go's race detector
#   --bench     wrk, GNU time, PostgreSQL, Node and nektos/act
set -eu
cd "$(dirname "$0")/.."
purpose=${1:-}
tools=$PWD/bin/tools
unpacked=$PWD/bin/debs
PATH=$tools:$PATH

have() { command -v "$1" >/dev/null 2>&1; }

die() {
	printf '%s\n' "$@" >&2
	exit 1
}

missing() {
	have bwrap || printf ' bubblewrap'
	have git || printf ' git'
	[ -z "$purpose" ] || have curl || printf ' curl'
	if have apt-get && [ ! -s "${SSL_CERT_FILE:-/etc/ssl/certs/ca-certificates.crt}" ]; then
		printf ' ca-certificates'
	fi
	if [ "$purpose" = --bench ]; then
		have wrk || printf ' wrk'
		[ -x /usr/bin/time ] || printf ' time'
		have_postgres || printf ' postgresql'
		have node || printf ' nodejs'
		have npm || printf ' npm'
	fi
	[ "$purpose" = --test ] || [ "$purpose" = --test-all ] || return 0
	have node || printf ' nodejs'
	have npm || printf ' npm'
	have python3 || printf ' python3'
	# A version manager's shim can be on PATH with no program behind it.
	pytest --version >/dev/null 2>&1 || printf ' python3-pytest'
	have redis-server || have valkey-server || printf ' redis-server'
	[ "$purpose" = --test-all ] || return 0
	echo '#include <stdlib.h>' | "${CC:-gcc}" -E - >/dev/null 2>&1 || printf ' gcc libc6-dev'
	have_postgres || printf ' postgresql'
	have chromium || have google-chrome || have chromium-browser || printf ' chromium'
}

have_postgres() {
	have initdb || ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1
}

as_root() {
	if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

can_be_root() {
	[ "$(id -u)" = 0 ] || { have sudo && { sudo -n true 2>/dev/null || { [ -t 0 ] && sudo -v; }; }; }
}

install_packages() {
	# One broken source fails the update, though the others may be enough.
	as_root apt-get -qq update || true
	as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -y -o DPkg::Lock::Timeout=120 --no-install-recommends install "$@"
}

# Without root, apt keeps its lists and downloads in a folder of ours.
own_apt() {
	apt-get -qq -o Dir::State::Lists="$unpacked/lists" -o Dir::Cache="$unpacked/cache" -o Debug::NoLocking=1 "$@"
}

# wrap NAME [LINE] puts an unpacked program on PATH, with LINE run before it.
wrap() {
	[ -x "$unpacked/root/usr/bin/$1" ] || return 0
	cat >"$tools/$1" <<WRAPPER
#!/bin/sh
root="$unpacked/root" arch=$(uname -m)-linux-gnu
export LD_LIBRARY_PATH="\$root/usr/lib/\$arch:\$root/lib/\$arch"
${2:-}
exec "\$root/usr/bin/$1" "\$@"
WRAPPER
	chmod +x "$tools/$1"
}

unpack_packages() (
	mkdir -p "$tools" "$unpacked/lists/partial" "$unpacked/cache/archives/partial" "$unpacked/root"
	cd "$unpacked"
	own_apt update || true
	needed=$(own_apt --simulate --no-install-recommends install "$@" | awk '$1 == "Inst" { print $2 }')
	[ -n "$needed" ] || return 1
	# shellcheck disable=SC2086 # one word for each package
	own_apt download $needed || return 1
	for deb in ./*.deb; do
		dpkg-deb --extract "$deb" root && rm "$deb" || return 1
	done
	wrap bwrap
	# shellcheck disable=SC2016 # the wrapper expands $root
	wrap git 'export GIT_EXEC_PATH="$root/usr/lib/git-core" GIT_TEMPLATE_DIR="$root/usr/share/git-core/templates"'
)

have go || die "Go is not on PATH. Install it from https://go.dev/dl/ and try again."

packages=$(missing)
if [ -n "$packages" ]; then
	have apt-get || die "Install these with your package manager, then try again:$packages"
	# shellcheck disable=SC2086 # one word for each package
	if can_be_root; then
		echo "Installing$packages"
		install_packages $packages || true
	else
		# A compiler, the interpreters and the CA bundle work only from their system paths.
		movable=$(printf '%s\n' $packages | grep -x -e bubblewrap -e git || true)
		if [ -n "$movable" ]; then
			echo "No root access: unpacking" $movable "under bin/"
			unpack_packages $movable || true
		fi
	fi
	packages=$(missing)
	[ -z "$packages" ] || die "Some packages are still missing. As root, run:" "  apt-get update && apt-get install$packages"
fi

# Debian has no package of it. Building it takes some minutes.
if { [ "$purpose" = --test-all ] || [ "$purpose" = --bench ]; } && ! have act; then
	mkdir -p "$tools"
	if have micromamba && micromamba create -y -q -p "$PWD/bin/peers/act" -c conda-forge act; then
		ln -sf ../peers/act/bin/act "$tools/act"
	else
		GOBIN=$tools go install github.com/nektos/act@v0.2.87
	fi
fi

# The real agents, which the tests run against a scripted model. Where one cannot be installed, its tests are skipped.
install_agent() {
	[ ! -x "$tools/$1" ] || return 0
	folder=$PWD/bin/peers/$1
	npm install --silent --no-audit --no-fund --ignore-scripts --prefix "$folder" "$2" || return 0
	# Each package has a launcher, and the program itself in a package for the platform.
	program=$(find "$folder/node_modules" -type f -name "$1" -perm -u+x | grep -v musl/"$1" | head -n 1)
	[ -z "$program" ] || ln -sf "$program" "$tools/$1"
}
if [ "$purpose" = --test-all ]; then
	mkdir -p "$tools"
	install_agent claude @anthropic-ai/claude-code@2.1.358
	install_agent codex @openai/codex@0.177.4
	install_agent copilot @github/copilot@1.0.102
fi

if ! said=$(bwrap --unshare-all --ro-bind / / --proc /proc --dev /dev true 2>&1); then
	if [ "$(cat /proc/sys/kernel/apparmor_restrict_unprivileged_userns 2>/dev/null)" = 1 ]; then
		die "$said" "Ubuntu's AppArmor keeps bubblewrap from making a user namespace. To allow it, run:" \
			"  echo 'abi <abi/4.0>, profile handoff-bwrap /usr/bin/bwrap flags=(unconfined) { userns, }' | sudo tee /etc/apparmor.d/handoff-bwrap" \
			"  sudo apparmor_parser -r /etc/apparmor.d/handoff-bwrap" \
			"Or, for every program until the next boot (which an unpacked bubblewrap needs):" \
			"  sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0"
	fi
	die "$said" "bubblewrap cannot start a sandbox here. It needs user namespaces:" \
		"  on a host, set the sysctls user.max_user_namespaces above 0 and, if present, kernel.unprivileged_userns_clone to 1;" \
		"  in Docker, add --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined"
fi
