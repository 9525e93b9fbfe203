# Runs `go test` with -json, keeps the events, and prints what the command would have printed.
original=("$@")
start=()
if [[ $1 == -C ]]; then
	start=(-C "$2")
	shift 2
fi
if [[ $1 != test ]] || ! type -P awk >/dev/null; then
	exec "$real" "${original[@]}"
fi
shift
leave

is_probe=
if [[ -f $folder/go/probe.sh ]]; then
	is_probe=yes
	. "$folder/go/probe.sh"
fi

verbose=
json=
own_pattern=
# note reads one flag, of the command or of GOFLAGS.
note() {
	local flag=${1#-}
	flag=${flag#-}
	flag=${flag#test.}
	case $flag in
	v | v=true | v=1) verbose=yes ;;
	v=false | v=0) verbose= ;;
	json | json=true | json=1) json=yes ;;
	run | run=*) own_pattern=yes ;;
	c | c=* | n | h | help | v=* | json=* | list | list=* | bench | bench=* | fuzz | fuzz=*)
		exec "$real" "${original[@]}"
		;;
	esac
}
set -f
for flag in $GOFLAGS; do
	note "$flag"
done

takes_value=" C asmflags benchtime blockprofile blockprofilerate buildmode compiler count covermode coverpkg"
takes_value+=" coverprofile cpu cpuprofile exec fuzzminimizetime fuzztime gccgoflags gcflags installsuffix ldflags"
takes_value+=" memprofile memprofilerate mod modfile mutexprofile mutexprofilefraction o outputdir overlay p parallel"
takes_value+=" pgo pkgdir run shuffle skip tags timeout toolexec trace vet "
is_switch=" a artifacts asan benchmem buildvcs cover failfast fullpath json linkshared modcacherw msan race short"
is_switch+=" trimpath v work x "
flags=()
list_flags=()
verbose_flags=()
packages=()
while (($#)); do
	if [[ $1 != -* ]]; then
		packages+=("$1")
		shift
		continue
	fi
	flag=${1#-}
	flag=${flag#-}
	flag=${flag#test.}
	flag=${flag%%=*}
	# From -args or a flag of the test's own, the rest stays as it is.
	[[ $takes_value$is_switch == *" $flag "* ]] || break
	note "$1"
	words=("$1")
	if [[ $takes_value == *" $flag "* && $1 != *=* ]]; then
		(($# > 1)) || exec "$real" "${original[@]}"
		words+=("$2")
	fi
	shift ${#words[@]}
	case $flag in
	C) start=("${words[@]}") && continue ;;
	cover | covermode | coverpkg | coverprofile | count | vet | race) [[ $is_probe ]] && continue ;;
	failfast) [[ $keep_going ]] && continue ;;
	v) verbose_flags+=("${words[@]}") && continue ;;
	tags | mod | modfile | overlay | race) list_flags+=("${words[@]}") ;;
	esac
	flags+=("${words[@]}")
done
rest=()
for word; do
	[[ $word == -* ]] && note "$word"
	[[ $keep_going && $word =~ ^--?(test\.)?failfast(=|$) ]] || rest+=("$word")
done
# After -json, -v takes away the marks that tell a result from what a test prints.
[[ $json ]] && flags+=("${verbose_flags[@]}")
if [[ $keep_going && $GOFLAGS == *failfast* ]]; then
	flags+=(-failfast=false)
fi

if [[ $is_probe ]]; then
	flags+=(-count=1 -vet=off)
fi
if [[ $is_probe ]] && ((${#covered_dirs[@]})); then
	covered=$(for dir in "${covered_dirs[@]}"; do
		(cd "$dir" && "$real" list -e -find 2>/dev/null)
	done | tr '\n' ,)
	covered=${covered%,}
	# A program writes its counters only if its own package is covered too.
	programs=$("$real" list "${start[@]}" -e -find -f '{{if eq .Name "main"}},{{.ImportPath}}{{end}}' \
		"$("$real" list "${start[@]}" -m 2>/dev/null | head -n 1)/..." 2>/dev/null | tr -d '\n')
	built=$covered$programs,command-line-arguments
	deadline=$(($(date +%s) + spare_seconds))
	flags+=(-cover "-coverpkg=$covered" -exec "'$BASH' '$folder/go/cover.sh' '$real' '$built' $deadline")
	# Packages run side by side, so each has written a file of its own.
	trap 'set +f; cat "$folder"/go/package.*/hits >"$folder/go/hits" 2>/dev/null' EXIT
fi

# With no package named, go test also prints the output of a package that passes, and does not end in FAIL.
show_all=$verbose
final_fail=
if ((${#packages[@]})); then final_fail=yes; else show_all=yes; fi

run() {
	"$real" test "${start[@]}" -json "${flags[@]}" "$@" "${rest[@]}" |
		EVENTS=$folder/go/events awk_by_line -v json="$json" -v verbose="$verbose" -v show_all="$show_all" \
			-v final_fail="$final_fail" -f "$folder/go/print.awk"
	return "${PIPESTATUS[0]}"
}

if [[ ! -f $folder/go/only.sh ]] ||
	! listed=$("$real" list "${start[@]}" -e -find -f '{{.ImportPath}} {{.Dir}}' "${list_flags[@]}" "${packages[@]}" \
		2>/dev/null) || [[ ! $listed || $listed == command-line-arguments* ]]; then
	run "${packages[@]}"
	exit
fi
. "$folder/go/only.sh"
in_whole=()
in_part=()
while read -r package dir; do
	if [[ ! $dir || $whole == *$'\n'"$dir"$'\n'* ]]; then
		in_whole+=("$package")
	elif [[ $part == *$'\n'"$dir"$'\n'* ]]; then
		# A second -run would replace the command's own.
		if [[ $own_pattern ]]; then in_whole+=("$package"); else in_part+=("$package"); fi
	fi
done <<<"$listed"
status=0
if ((${#in_whole[@]})); then
	run "${in_whole[@]}" || status=$?
fi
if ((${#in_part[@]})); then
	run -run "$pattern" "${in_part[@]}" || status=$?
fi
exit "$status"
