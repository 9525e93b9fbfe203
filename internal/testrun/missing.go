package testrun

import "regexp"

var missing = regexp.MustCompile(`^(?:` +
	`g?make(?:\[\d+\])?: \*\*\* No (?:rule to make target|targets specified)|` +
	`npm (?:ERR!|error) (?:[Mm]issing script|enoent)|error: [Jj]ustfile does not contain recipe|` +
	`(?:\S*/)?(?:ba|da)?sh: .*(?:No such file(?: or directory)?|not found)$|g?make: .*: No such file or directory$|` +
	`\S*python[\d.]*: (?:can't open file|No module named)|(?:ModuleNotFound|Import)Error\b|` +
	`ERROR: (?:file or directory )?not found: |` +
	`Could not find '|Error(?: \[ERR_MODULE_NOT_FOUND\])?: Cannot find (?:module|package)|` +
	`error: no test target named|error: could not find .Cargo\.toml|` +
	`go: (?:cannot find main module|go\.mod file not found)|no Go files in |pattern \S+: directory prefix )`)

// readMissing finds why a command that ran no test could not start any.
func readMissing(t *tally, lines []string) {
	for i, line := range lines {
		if missing.MatchString(line) {
			t.fail(failure{name: "test command", message: lines[i : i+1], load: true})
			return
		}
	}
}
