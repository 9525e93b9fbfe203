package setup

import (
	"path"
	"regexp"
	"slices"
)

const (
	ownRustup = toolsDir + "/rustup"
	// useRustup switches to the toolchains that setup fetched, if it did.
	useRustup = `RUSTUP_HOME="$([ -d "` + ownRustup + `" ] && echo "` + ownRustup + `" || echo "${RUSTUP_HOME:-$HOME/.rustup}")"`
	// fetchRust installs the declared toolchain. The machine's are read-only, so it makes a home with links to them.
	fetchRust = `if ! command -v rustup >/dev/null || RUSTUP_AUTO_INSTALL=0 rustup which cargo &>/dev/null; then exit; fi
machine=${RUSTUP_HOME:-$HOME/.rustup} own="` + ownRustup + `"
if [ ! -w "$machine" ]; then
	mkdir -p "$own/toolchains"
	cp -n "$machine/settings.toml" "$own" || true
	for toolchain in "$machine"/toolchains/*; do [ ! -d "$toolchain" ] || ln -sfn "$toolchain" "$own/toolchains/${toolchain##*/}"; done
	export RUSTUP_HOME=$own
fi
# Before 1.28, rustup installs on first use instead.
rustup toolchain install --no-self-update || RUSTUP_AUTO_INSTALL=0 cargo --version`
)

var (
	rustChannel    = regexp.MustCompile(`(?m)^\s*(?:channel\s*=\s*["'])?([\w.-]+)(?:["'].*|\s*)$`)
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
		toolchain := t.rustToolchain(dir)
		commands = append(commands, toolchain...)
		if !cargoDependency.Match(manifest) {
			continue
		}
		c := Command{Name: "cargo fetch", Script: "cargo fetch", Dir: dir, HomeOnly: true}
		if toolchain != nil {
			c.Script = "export RUSTUP_AUTO_INSTALL=0 " + useRustup + "; " + c.Script
		}
		if t.file(dir, "Cargo.lock") == nil {
			c.Script += "; rm -f Cargo.lock"
		}
		commands = append(commands, c)
	}
	t.add(rust, commands)
}

// rustToolchain fetches the toolchain that dir or a folder above it declares.
func (t *tree) rustToolchain(dir string) []Command {
	for ; ; dir = path.Dir(dir) {
		if m := rustChannel.FindSubmatch(slices.Concat(t.file(dir, "rust-toolchain"), t.file(dir, "rust-toolchain.toml"))); m != nil {
			t.plan.offline = appendNew(t.plan.offline, useRustup)
			return []Command{{Name: "fetching Rust " + string(m[1]), Script: fetchRust, Dir: dir, HomeOnly: true}}
		} else if dir == "." {
			return nil
		}
	}
}
