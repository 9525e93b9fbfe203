# Copies what `cargo test` prints to the log. Only nightly Rust has a format for machines.
start=()
while [[ $1 == +* || $1 =~ ^(-q|--quiet|-v+|--verbose|--locked|--offline|--frozen|--color=.*)$ ]]; do
	start+=("$1")
	shift
done
if [[ $1 != test && $1 != t ]] || ! type -P awk >/dev/null; then
	exec "$real" "${start[@]}" "$@"
fi
start+=("$1")
shift
leave
if [[ $keep_going && " $* " != *" --no-fail-fast "* ]]; then
	start+=(--no-fail-fast)
fi

# A process that a test leaves behind keeps the pipe open, so copy stops at a mark and not at the end of its input.
end_mark=handoff-end-$$
run() {
	"$real" "${start[@]}" "$@"
	local status=$?
	echo "$end_mark"
	[[ $merged ]] || echo "$end_mark" >&2
	return "$status"
}
copy() {
	LOG=$1 awk_by_line -v end="$end_mark\$" '
		BEGIN { file = ENVIRON["LOG"] }
		sub(end, "") { printf "%s", $0; print >>file; exit }
		{ print; fflush(); print >>file; fflush(file) }'
}

log=$folder/cargo/log
echo "handoff: cargo starts" >>"$log"
merged=
if [[ /dev/fd/1 -ef /dev/fd/2 ]]; then
	merged=yes
	run "$@" 2>&1 | copy "$log"
	exit "${PIPESTATUS[0]}"
fi
# The order of two streams is lost, so the targets' headings follow all the results.
set -o pipefail
{ { run "$@" 2>&4 3>&- 4>&- | copy "$log" >&3; } 4>&1 | copy "$log.$$" >&2; } 3>&1
status=$?
cat "$log.$$" >>"$log" 2>/dev/null
exit "$status"
