# The start of every shim. It finds the program that the shim stands for, and runs it at once inside a test.
# It must work in bash 3.2.
name=${0##*/}
real=
others=
rest=$PATH:
while [[ $rest ]]; do
	entry=${rest%%:*}
	rest=${rest#*:}
	if [[ $entry == "$folder/bin" ]]; then
		# What comes earlier has had its turn: it may be a wrapper that called us.
		earlier=$real
		real=
		continue
	fi
	others=$others$entry:
	if [[ ! $real && -f ${entry:-.}/$name && -x ${entry:-.}/$name && ! ${entry:-.}/$name -ef $0 ]]; then
		real=${entry:-.}/$name
	fi
done
if [[ ! $real ]]; then
	real=$earlier
	PATH=${others%:}
fi
if [[ ! $real ]]; then
	echo "$name: command not found" >&2
	exit 127
fi
# A version manager's shim may search PATH again, and would find this one.
if [[ $real == */shims/* ]]; then
	PATH=${others%:}
fi
if [[ $HANDOFF_TESTS != "$folder" || ! -w $folder ]]; then
	exec "$real" "$@"
fi

# leave hides the recorders from the tests that the program starts.
leave() {
	unset HANDOFF_TESTS
	PATH=${others%:}
}

# awk_by_line stops mawk from waiting for a full buffer, which would lose the last lines of a run that is killed.
awk_by_line() {
	if [[ $(awk -W version 2>&1 </dev/null) == mawk* ]]; then
		set -- -W interactive "$@"
	fi
	LC_ALL=C awk "$@"
}
