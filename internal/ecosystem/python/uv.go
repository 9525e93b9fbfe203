package python

import (
	"bytes"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
)

const (
	pypi            = "https://pypi.org/simple"
	valuedUVOptions = "--with -w --with-requirements --from --extra --group --only-group --no-group --no-extra " +
		"--package --python -p --project --directory --env-file --resolution --index"
)

// A uvCall is `uv sync`, `uv run` or the like, without the command that it runs.
type uvCall struct {
	dir, subcommand string
	options         []lang.Argument
	// operand is the first after the subcommand.
	operand string
}

func uvCalls(calls []lang.Call) (found []uvCall) {
	for _, call := range calls {
		parsed := uvCall{dir: call.Dir}
		words, ok := call.After("uv tool run")
		if !ok {
			words, ok = call.After("uvx")
		}
		if ok {
			parsed.subcommand = "uvx"
		} else if words, ok = call.After("uv"); !ok {
			continue
		}
		for _, arg := range lang.ParseArguments(words, valuedUVOptions) {
			switch {
			case parsed.operand != "", !lang.IsLiteral(arg.Value):
			case arg.Option != "":
				parsed.options = append(parsed.options, arg)
			case parsed.subcommand == "":
				parsed.subcommand = arg.Value
			default:
				parsed.operand = arg.Value
			}
		}
		found = append(found, parsed)
	}
	return found
}

// flags repeats those of the call's options that are listed.
func (c uvCall) flags(options string) (flags string) {
	for _, arg := range c.options {
		if !lang.OneOf(arg.Option, options) {
			continue
		}
		flags += " " + strings.Replace(arg.Option, "--only-group", "--group", 1)
		if arg.Value != "" {
			flags += " " + lang.Quote(arg.Value)
		}
	}
	return flags
}

func (p project) uvSync() lang.Command {
	var likely string
	for _, extra := range p.manifest.testExtras() {
		likely += " --extra " + extra
	}
	for _, group := range testGroups(p.manifest.Groups) {
		likely += " --group " + group
	}
	sync := func(flags string) string { return "uv sync --inexact --all-packages" + flags }
	// The interpreter is already chosen.
	script := p.newVenv() + "export UV_PYTHON=$PWD/.venv/bin/python\n"
	if lock := p.Manifest(p.dir, "uv.lock"); lock != nil {
		index := ""
		if bytes.Contains(lock, []byte(`registry = "`+pypi+`"`)) {
			// With the machine's mirror for an index, uv would call the lock file stale.
			index = "UV_INDEX_URL=" + pypi + " "
			p.SetOfflineEnv(strings.TrimSpace(index))
		}
		// A lock file names the hosts of its files. The same versions may be on the machine's mirror.
		script += "locked() { " + index + `uv sync --inexact --frozen "$@" || ` +
			`uv export --frozen --no-hashes "$@" | uv pip install -r -; }` + "\n"
		sync = func(flags string) string { return "locked --all-packages" + flags }
		if p.checksUseLock() {
			// If the lock file is stale, uv needs the index to find that out.
			script += index + "uv lock --dry-run || true\n"
		}
	}
	if !p.checksUseLock() {
		p.SetOfflineEnv("UV_NO_SYNC=1")
	}
	script += sync(likely)
	if likely != "" {
		script += " || " + sync("") // a project may declare that they conflict
	}
	var selections []string
	for _, call := range uvCalls(slices.Concat(p.workflowCalls(), p.Calls())) {
		flags := call.flags("--all-extras --all-groups --extra --group --only-group")
		if flags != "" && p.owns(call.dir) {
			selections = lang.AppendNew(selections, flags)
		}
	}
	for _, flags := range selections {
		script += "\n" + sync(flags)
	}
	return p.command("uv sync", script)
}

// checksUseLock reports whether a check has uv compare the lock file with the manifest, or sync to it.
// Otherwise `uv run` can take the environment as setup left it.
func (p project) checksUseLock() bool {
	usesLock := func(c uvCall) bool { return lang.OneOf(c.subcommand, "lock sync") || c.flags("--locked") != "" }
	setsLocked := func(c lang.Check) bool { return strings.Contains(c.Script, "UV_LOCKED") }
	return slices.ContainsFunc(uvCalls(p.Calls()), usesLock) || slices.ContainsFunc(p.Scripts(), setsLocked)
}

// fetchUVTools fills uv's cache with what `uvx` and `uv run --with` will ask for.
func fetchUVTools(p *lang.Planner) (commands []lang.Command) {
	for _, call := range uvCalls(p.Calls()) {
		with := call.flags("--with -w --with-requirements")
		var script string
		switch {
		case call.subcommand == "uvx" && call.flags("--from") != "":
			script = "uvx" + call.flags("--from --python -p") + with
		case call.subcommand == "uvx" && call.operand != "":
			script = "uvx --from " + lang.Quote(call.operand) + call.flags("--python -p") + with
		case call.subcommand == "run" && with != "":
			script = "uv run --no-sync" + call.flags("--no-project --isolated") + with
		default:
			continue
		}
		commands = append(commands, lang.Fetch(script, call.dir, "export "+pinFallback+"; "+script+" python -V"))
	}
	return commands
}
