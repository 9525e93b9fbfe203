package rust

import (
	"slices"

	"github.com/handoff-gate/handoff/internal/digest"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
)

const (
	ownRustup = lang.ToolsDir + "/rustup"
	// useRustup switches to the toolchains that setup fetched, if it did.
	useRustup = `RUSTUP_HOME="$([ -d "` + ownRustup + `" ] && echo "` + ownRustup + `" || ` +
		`echo "${RUSTUP_HOME:-$HOME/.rustup}")"`
	// toolchainScript installs the declared toolchain, whose name is $channel.
	// The machine's toolchains are read-only, so it makes a folder of its own with links to them.
	toolchainScript = `if ! command -v rustup >/dev/null || RUSTUP_AUTO_INSTALL=0 rustup which cargo &>/dev/null; ` +
		`then exit; fi
machine=${RUSTUP_HOME:-$HOME/.rustup} own="` + ownRustup + `"
if [ ! -w "$machine" ]; then
	mkdir -p "$own/toolchains"
	cp -n "$machine/settings.toml" "$own" || true
	RUSTUP_HOME=$own rustup override unset &>/dev/null || true
	for toolchain in "$machine"/toolchains/*; do ` +
		`[ ! -d "$toolchain" ] || ln -sfn "$toolchain" "$own/toolchains/${toolchain##*/}"; done
	export RUSTUP_HOME=$own
fi
# Before 1.28, rustup installs on first use instead.
if rustup toolchain install --no-self-update || RUSTUP_AUTO_INSTALL=0 cargo --version; then exit; fi
# An installed toolchain may do. If a check then fails, it is known that this one was missing.
if [ ! -w "$machine" ]; then
	case $channel in nightly*) kind=^nightly ;; *) kind='default)' ;; esac
	installed=$(cd /; rustup toolchain list | grep -m1 "$kind")
	rustup override set "${installed%% *}"
fi
exit 1`
)

var (
	channel        = regexp.MustCompile(`(?m)^\s*(?:channel\s*=\s*["'])?([\w.-]+)(?:["'].*|\s*)$`)
	workspaceTable = regexp.MustCompile(`(?m)^\s*\[workspace[\].]`)
	// dependency matches a table of dependencies with an entry, or the table of one dependency.
	dependency = regexp.MustCompile(`(?m)^\s*\[.*dependencies(?:\.|\].*\n(?:\s*#.*\n)*\s*[\w"])`)
)

func install(p *lang.Planner) []lang.Command {
	var commands []lang.Command
	var workspaces []string
	for _, dir := range p.Projects("Cargo.toml") {
		manifest := p.Manifest(dir, "Cargo.toml")
		if workspaceTable.Match(manifest) {
			workspaces = append(workspaces, dir)
		}
		for _, root := range slices.Backward(workspaces) {
			if lang.Within(dir, root) && !p.Has(dir, "Cargo.lock") {
				dir = root
				break
			}
		}
		toolchain := fetchToolchain(p, dir)
		commands = append(commands, toolchain...)
		if !dependency.Match(manifest) {
			continue
		}
		script := "cargo fetch"
		if toolchain != nil {
			script = "export RUSTUP_AUTO_INSTALL=0 " + useRustup + "; " + script
		}
		if p.Manifest(dir, "Cargo.lock") == nil {
			script += "; rm -f Cargo.lock"
		}
		commands = append(commands, lang.Fetch("cargo fetch", dir, script))
	}
	return append(commands, fetchPinnedTools(p)...)
}

// fetchToolchain gets the toolchain that a project or a folder above it declares.
func fetchToolchain(p *lang.Planner, project string) []lang.Command {
	for _, dir := range lang.Upward(project) {
		declared := slices.Concat(p.Manifest(dir, "rust-toolchain"), p.Manifest(dir, "rust-toolchain.toml"))
		if m := channel.FindSubmatch(declared); m != nil {
			p.SetOfflineEnv(useRustup)
			fetch := lang.Fetch("fetching Rust "+string(m[1]), dir, "channel="+string(m[1])+"; "+toolchainScript)
			fetch.Key = digest.Of(fetch.Script, dir, declared) // no other manifest has a say
			return []lang.Command{fetch}
		}
	}
	return nil
}
