# Reads go test -json. Appends each test's start and end to the file $EVENTS, and prints what go test prints without
# -json: one package after another, with subtests under their parents.

# field returns a string of the event. A quote inside a string is escaped, so it cannot be taken for a key.
function field(key,    at, text) {
	at = index($0, "\"" key "\":\"")
	if (!at) return ""
	text = substr($0, at + length(key) + 4)
	if (index(text, "\\")) return unescape(text)
	return substr(text, 1, index(text, "\"") - 1)
}

function unescape(text,    done, letter) {
	while (match(text, /["\\]/)) {
		done = done substr(text, 1, RSTART - 1)
		if (substr(text, RSTART, 1) == "\"") break
		letter = substr(text, RSTART + 1, 1)
		if (letter == "u") letter = substr(text, RSTART + 1, 5)
		done = done (letter in escapes ? escapes[letter] : letter)
		text = substr(text, RSTART + 1 + length(letter))
	}
	return done
}

function indent(text) {
	gsub(/\n/, "\n    ", text)
	return "    " substr(text, 1, length(text) - 4)
}

# parent_of looks for a test that has started, since a subtest's own name may hold slashes.
function parent_of(test) {
	while (sub(/\/[^\/]*$/, "", test))
		if ((package, test) in below) return test
	return ""
}

function emit(text) {
	if (show_all && package == order[first]) printf "%s", text
	else lines[package, ++count[package]] = text
}

# flush prints the packages whose turn has come. A package that passes shows only its last line.
function flush(at_end,    name, i) {
	for (; first <= last; first++) {
		name = order[first]
		if (!(name in ended) && !show_all && !at_end) return
		for (i = 1; i <= count[name]; i++) {
			if (show_all || !(name in ended) || ended[name] == "fail" || i == count[name]) printf "%s", lines[name, i]
			delete lines[name, i]
		}
		count[name] = 0
		if (!(name in ended) && !at_end) return
	}
}

function test_output(test, text,    key, parent) {
	key = package SUBSEP test
	if (text ~ /^=== (RUN|PAUSE|CONT|NAME) /) {
		if (verbose) emit(text)
		speaker[package] = test
		logging[key] = 0
	} else if (text ~ /^ *--- (PASS|FAIL|SKIP): / && index(text, ": " test " (")) {
		if (text ~ /^ /) emit(text) # with -test.v, the test binary has put it under its parent
		else if (verbose || text ~ /^--- FAIL/) {
			parent = parent_of(test)
			if (parent == "") emit(text below[key])
			else below[package, parent] = below[package, parent] indent(text below[key])
			if (parent == "") speaker[package] = test
		}
		delete below[key]
		logging[key] = 0
	} else if (text ~ /^    [^ ]+:[0-9]+: / || (logging[key] && (text ~ /^        / || unfinished[key]))) {
		# This is from t.Log, which only -v prints at once.
		if (verbose && speaker[package] != test) emit("=== NAME  " test "\n")
		speaker[package] = test
		if (verbose || !(key in below)) emit(text)
		else below[key] = below[key] text
		logging[key] = 1
		unfinished[key] = text !~ /\n$/
	} else {
		emit(text)
		logging[key] = 0
	}
}

BEGIN {
	first = 1
	events = ENVIRON["EVENTS"]
	for (i = 1; i < 128; i++) escapes[sprintf("u%04x", i)] = sprintf("%c", i)
	escapes["n"] = "\n"; escapes["t"] = "\t"; escapes["r"] = "\r"; escapes["b"] = "\b"; escapes["f"] = "\f"
	escapes["u0000"] = "?"; escapes["ufffd"] = "?"; escapes["u2028"] = "\342\200\250"; escapes["u2029"] = "\342\200\251"
}

{
	action = /^\{"/ ? field("Action") : ""
	test = field("Test")
	package = field("Package")
	is_end = action ~ /^(pass|fail|skip)$/
	if ($0 ~ /"Output":" *--- (PASS|FAIL|SKIP): /) reported[package, test] = 1
	# If a test ends the process, the package's result comes under that test's name.
	if (is_end && !((package, test) in reported)) test = ""
	if (test != "" && (is_end || action == "run")) {
		delete reported[package, test]
		print >>events
		fflush(events)
	}
	if (json || action == "") {
		print
	} else if (action == "build-output") {
		printf "%s", field("Output") | "cat >&2"
	} else if (action == "build-fail") {
		close("cat >&2")
	} else if (package != "") {
		if (!(package in count)) {
			order[++last] = package
			count[package] = 0
		}
		if (action == "run") below[package, test] = ""
		else if (action == "output" && test != "") test_output(test, field("Output"))
		else if (action == "output") emit(field("Output"))
		else if (test == "" && is_end) {
			ended[package] = action
			failed = failed || action == "fail"
			close("cat >&2")
			flush(0)
		}
	}
	fflush()
}

END {
	close("cat >&2")
	flush(1)
	if (failed && final_fail) print "FAIL"
}
