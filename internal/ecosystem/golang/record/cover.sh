# Runs one package's test binary for `go test -exec`, and keeps the blocks that ran. It must work in bash 3.2.
go=$1
packages=$2
deadline=$3
shift 3
work=$(mktemp -d "${0%/*}/package.XXXXXX")

# measure runs the binary, and prints the blocks that ran in it or in a program that its tests have built.
measure() {
	local status=0
	rm -rf "$work/counters" "$work/programs" "$work/profile"
	mkdir "$work/counters" "$work/programs"
	set -- "${@/#-test.gocoverdir=*/-test.gocoverdir=$work/counters}"
	# The flags come last, so that they replace those that go test gave.
	GOFLAGS="$GOFLAGS -cover -coverpkg=$packages" GOCOVERDIR=$work/programs \
		"$@" "-test.coverprofile=$work/profile" >&3 ||
		status=$?
	if [[ $(ls "$work/programs") ]] && "$go" tool covdata textfmt -i "$work/programs" -o "$work/more" >&2; then
		cat "$work/more" >>"$work/profile"
	fi
	grep -v ' 0$' "$work/profile" 2>/dev/null
	return "$status"
}

# measure_each finds out which tests reach the blocks.
measure_each() {
	local titles title
	titles=$("$1" -test.list . | grep -E '^(Test|Example|Fuzz)[^ ]*$') || return
	for title in $titles; do
		(($(date +%s) < deadline)) || return
		echo "test $title $PWD"
		measure "$@" "-test.run=^$title\$" 3>/dev/null 2>/dev/null || return
	done
	echo all
}

exec 3>&1
echo "test * $PWD" >"$work/hits"
SECONDS=0
measure "$@" >>"$work/hits"
status=$?
# A quick package is run whole, since that costs no more than building it.
if ((status == 0 && SECONDS >= 2)) && grep -q '\.go:' "$work/hits"; then
	measure_each "$@" >>"$work/hits"
fi
exit "$status"
