package python

import (
	"path"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
)

// requirementSpec is a package from the index, with any extras and versions.
var requirementSpec = regexp.MustCompile(`^([A-Za-z0-9][\w.-]*)(?:\[[\w, -]+\])?(?: *[<>=!~][\w.*,<>=!~ -]+)?$`)

// toolActions maps an action to the tool that it installs. Each takes the tool's version as `version`.
var toolActions = map[string]string{
	"astral-sh/ruff-action": "ruff", "chartboost/ruff-action": "ruff", "psf/black": "black",
	"codespell-project/actions-codespell": "codespell",
}

// withoutInterpreter turns each `python -m x` into `x`.
func withoutInterpreter(calls []lang.Call) (plain []lang.Call) {
	for _, call := range calls {
		launches := strings.HasPrefix(call.Program(), "python") || call.Program() == "coverage"
		plain = append(plain, call)
		for at, word := range call.Words[:len(call.Words)-1] {
			if launches && word == "-m" {
				plain = append(plain, lang.Call{Dir: call.Dir, Words: call.Words[at+1:]})
			}
		}
	}
	return plain
}

func runs(calls []lang.Call, tool string) bool {
	return slices.ContainsFunc(calls, func(c lang.Call) bool { return c.Program() == tool })
}

// workflowCalls lists the calls of the jobs that run the checks' tools. Only the first job counts
// for each tool, since later ones tend to try the oldest dependencies, or optional ones.
func (p project) workflowCalls() (calls []lang.Call) {
	own := p.ownCalls()
	for _, tool := range append([]string{"unittest"}, tools...) {
		if !runs(own, tool) {
			continue
		}
		for _, job := range p.Jobs() {
			inJob := withoutInterpreter(job.Calls)
			if slices.ContainsFunc(inJob, func(c lang.Call) bool { return c.Program() == tool && p.owns(c.Dir) }) {
				calls = append(calls, inJob...)
				break
			}
		}
	}
	return calls
}

// installAsWorkflow adds what those jobs install with pip. It changes no package that the job only names.
func (p project) installAsWorkflow(hasVenv bool) []lang.Command {
	var lines []string
	machineWillDo := !hasVenv
	for _, call := range p.workflowCalls() {
		if !p.owns(call.Dir) {
			continue
		}
		for _, arg := range pipInstallArguments(call) {
			file := strings.TrimPrefix(path.Join(call.Dir, arg.Value), p.dir+"/")
			name := packageName(arg.Value)
			isRequirements := lang.OneOf(arg.Option, "-r --requirement") && p.Manifest(p.dir, file) != nil
			var line string
			switch {
			case isRequirements && !requirementsFile.MatchString(file): // installDependencies has the usual ones
				line = pipInstall + "-r " + lang.Quote(file)
			case arg.Option == "--group" && !isTestGroup(arg.Value) && p.manifest.Groups[arg.Value] != nil:
				line = pipInstall + lang.QuoteAll(p.manifest.group(arg.Value, 0))
			case call.Dir == p.dir && p.namesMoreExtras(arg.Value):
				line = pipInstall + "-e " + lang.Quote(arg.Value)
			case arg.Option == "" && name != "" && !lang.OneOf(name, "pip setuptools wheel uv poetry"):
				line = "has " + name + " || " + pipInstall + lang.Quote(arg.Value)
			default:
				continue
			}
			lines = lang.AppendNew(lines, line)
			machineWillDo = machineWillDo && slices.Contains(tools, name) && p.Installed(name)
		}
	}
	if lines == nil || machineWillDo {
		return nil
	}
	const has = `has() { .venv/bin/python -c 'import importlib.metadata as m, sys; m.version(sys.argv[1])' "$1" ` +
		"2>/dev/null; }\n"
	// One that fails, perhaps because it is for another platform, does not keep the others out.
	script := p.newVenv() + has + "status=0\n" + strings.Join(lines, " || status=1\n") + " || status=1" +
		p.ensurePytest() + "\nexit $status"
	return []lang.Command{p.command("pip install, as in the workflow", script)}
}

// namesMoreExtras reports whether an argument such as ".[all]" has an extra that setup would not install anyway.
func (p project) namesMoreExtras(argument string) bool {
	list, found := strings.CutPrefix(argument, ".[")
	extras := strings.Split(strings.TrimSuffix(list, "]"), ",")
	isMore := func(extra string) bool { return !isTestGroup(strings.TrimSpace(extra)) }
	return found && p.isPackage() && slices.ContainsFunc(extras, isMore)
}

// packageName is empty for anything but a package from the index.
func packageName(requirement string) string {
	m := requirementSpec.FindStringSubmatch(requirement)
	if m == nil || lang.OneOf(path.Ext(m[1]), ".whl .gz .zip") {
		return ""
	}
	return strings.ToLower(m[1])
}

// pinnedTools maps each package that a workflow installs to the requirement with which it first does.
func pinnedTools(p *lang.Planner) map[string]string {
	pins := map[string]string{}
	add := func(requirement string) {
		if name := packageName(requirement); name != "" && pins[name] == "" {
			pins[name] = requirement
		}
	}
	for _, job := range p.Jobs() {
		for _, action := range job.Actions {
			version := strings.TrimPrefix(action.With["version"], "v")
			switch tool := toolActions[action.Name]; {
			case tool == "":
			case version == "", version == "latest":
				add(tool)
			case strings.ContainsAny(version[:1], "<>=~"):
				add(tool + version)
			default:
				add(tool + "==" + strings.Replace(version, ".x", ".*", 1))
			}
		}
		for _, call := range withoutInterpreter(job.Calls) {
			args := pipInstallArguments(call)
			for _, installer := range []string{"pipx install", "uv tool install"} {
				words, _ := call.After(installer)
				args = append(args, lang.ParseArguments(words, valuedUVOptions)...)
			}
			for _, arg := range args {
				if arg.Option == "" {
					add(strings.Replace(strings.TrimSuffix(arg.Value, "@latest"), "@", "==", 1))
				}
			}
		}
	}
	return pins
}
