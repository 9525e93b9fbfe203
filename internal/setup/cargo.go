package setup

import (
	"regexp"
	"slices"
)

var (
	cargoWorkspace = regexp.MustCompile(`(?m)^\s*\[workspace[\].]`)
	// A table of dependencies with an entry, or the table of one dependency.
	cargoDependency = regexp.MustCompile(`(?m)^\s*\[.*dependencies(?:\.|\].*\n(?:\s*#.*\n)*\s*[\w"])`)
)

func (t *tree) cargo() {
	var commands []Command
	var workspaces []string
	for _, dir := range t.projects(rust, "Cargo.toml") {
		manifest := t.file(dir, "Cargo.toml")
		if cargoWorkspace.Match(manifest) {
			workspaces = append(workspaces, dir)
		}
		for _, root := range slices.Backward(workspaces) {
			if within(dir, root) && !t.has(dir, "Cargo.lock") {
				dir = root
				break
			}
		}
		if !cargoDependency.Match(manifest) {
			continue
		}
		c := Command{Name: "cargo fetch", Script: "cargo fetch", Dir: dir, HomeOnly: true}
		if t.file(dir, "Cargo.lock") == nil {
			c.Script += "; rm -f Cargo.lock"
		}
		commands = append(commands, c)
	}
	t.add(rust, commands)
}
