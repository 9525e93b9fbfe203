#!/bin/sh
# Boots Debian under QEMU, and runs the tests in packaging/hosttest there as root. The machine has no network.
#
#   test-host.sh         needs the .deb of `make deb`
#   test-host.sh image   only builds the system, which is kept in bin/host
#
# SUITE names the Debian release. ACCEL=tcg emulates the processor even where there is KVM.
set -eu
cd "$(dirname "$0")/.."
PATH=$PATH:/usr/sbin:/sbin
suite=${SUITE:-bookworm}
system=$PWD/bin/host/$suite

die() {
	echo "test-host: $1" >&2
	exit 1
}

[ "$(uname -sm)" = "Linux x86_64" ] || die "it needs Linux on amd64"
for program in mmdebstrap mke2fs qemu-system-x86_64; do
	command -v $program >/dev/null || die "install mmdebstrap, e2fsprogs and qemu-system-x86"
done

# The hooks run as the system's root, even for an ordinary user, so the files on the disk get their right owners.
build_system() {
	mkdir -p "$system"
	# shellcheck disable=SC2016 # mmdebstrap gives each hook the system's folder as $1
	mmdebstrap --variant=apt --format=null \
		--include=linux-image-cloud-amd64,systemd-sysv,udev,dbus,apparmor,adduser,bubblewrap,ca-certificates,git \
		--customize-hook='echo "127.0.0.1 localhost" >"$1/etc/hosts"' \
		--customize-hook="download /vmlinuz $system/kernel" \
		--customize-hook="download /initrd.img $system/initrd" \
		--customize-hook='mkdir "$1/copy"; tar -C "$1" --one-file-system --exclude=./copy -c . | tar -C "$1/copy" -x' \
		--customize-hook='mke2fs -q -t ext4 -d "$1/copy" "$1/disk" 1500M' \
		--customize-hook="download /disk $system/disk.part" \
		"$suite" /dev/null
	mv "$system/disk.part" "$system/disk"
}

[ -f "$system/disk" ] || build_system
[ "${1:-}" != image ] || exit 0

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/files"
cp bin/dist/handoff_*_amd64.deb "$work/files/handoff.deb"
CGO_ENABLED=0 go test -c -tags hosttest -o "$work/files/hosttest" ./packaging/hosttest
mke2fs -q -t ext4 -d "$work/files" "$work/disk" 300M

run='mount /dev/vdb /mnt && /mnt/hosttest -test.v -test.timeout=20m -deb /mnt/handoff.deb >/dev/ttyS0 2>&1'
boot="root=/dev/vda rw console=ttyS0 quiet panic=-1 systemd.run=\"sh -c '$run'\""
boot="$boot systemd.run_success_action=poweroff systemd.run_failure_action=poweroff"
timeout --foreground 30m qemu-system-x86_64 -machine "q35,accel=${ACCEL:-kvm:tcg}" -smp 2 -m 2G \
	-nodefaults -display none -serial stdio -nic none -no-reboot -snapshot \
	-drive "file=$system/disk,format=raw,if=virtio" -drive "file=$work/disk,format=raw,if=virtio" \
	-kernel "$system/kernel" -initrd "$system/initrd" -append "$boot" </dev/null | tee "$system/console.log"
tr -d '\r' <"$system/console.log" | grep -qx PASS || die "failed: see $system/console.log"
