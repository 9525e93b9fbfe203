package setup

import (
	_ "embed"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/shell"
)

//go:embed python_venv.py
var venvProgram string

const (
	// pyenvDefault keeps pyenv's shims working under a .python-version that it lacks.
	pyenvDefault = `PYENV_VERSION="$(cd / && pyenv version-name 2>/dev/null)"`
	wheelhouse   = "$HOME/.cache/handoff-wheels"
)

var (
	pinnedPython = regexp.MustCompile(`(?m)^\s*(?:c?python[-@]?)?(3(?:\.\d+)?)(\.\d+)?\s*$`)
	// anyPython is met by every interpreter that is still in use.
	anyPython   = regexp.MustCompile(`^\s*(?:>=?|\^)\s*[23](?:\.[0-8](?:\.\d+)?)?\s*$`)
	pipProgram  = regexp.MustCompile(`(?:^|/)pip[\d.]*$`)
	pipArgument = regexp.MustCompile(`^[\w.][\w./,<>=!~\[\]-]*$`)
)

// pythonVersions lists the versions that dir declares, the best first.
func (t *tree) pythonVersions(dir string, p pyproject) (specifiers []string) {
	for at := dir; ; at = path.Dir(at) {
		if pin := t.file(at, ".python-version"); pin != nil {
			t.plan.offline = appendNew(t.plan.offline, pyenvDefault)
			// Another patch release is as good, and far likelier to be there.
			if m := pinnedPython.FindSubmatch(pin); m != nil {
				specifiers = append(specifiers, string(m[1]))
			}
			break
		} else if at == "." {
			break
		}
	}
	var required string
	if p.Project != nil {
		required = p.Project.Python
	}
	if required == "" && p.Tool.Poetry != nil {
		required, _ = p.Tool.Poetry.Dependencies["python"].(string)
	}
	if required != "" && !anyPython.MatchString(required) {
		specifiers = append(specifiers, required)
	}
	return specifiers
}

// venv starts a script with one of venvProgram's actions on .venv.
func (t *tree) venv(action string, versions []string) string {
	// The project's own modules must not stand in for those of the tools that install it.
	script := "unset PYTHONPATH VIRTUAL_ENV; "
	if slices.Contains(t.plan.offline, pyenvDefault) {
		script += "export " + pyenvDefault + "; "
	}
	script += `venv() (folder=$PWD/.venv action=$1; shift; cd /; PATH=${PATH//"$folder/bin:"} python3 -E -c ` + shell.Quote(venvProgram) + ` "$action" "$folder" "$@")` + "\nvenv " + action
	for _, version := range versions {
		script += " " + shell.Quote(version)
	}
	return script + "\n"
}

// newVenv starts a script that fills .venv. If that fails, checks get the machine's packages.
func (t *tree) newVenv(versions []string) string {
	return t.venv("create", versions) + "trap '[ $? = 0 ] || venv borrow' EXIT\n"
}

// pythonAlias supplies `python` on a machine that has only `python3`.
func (t *tree) pythonAlias() []Command {
	if t.wanted&python == 0 || t.Has("python") || !t.Has("python3") || !t.anyCheckCalls("python") && !t.hasPython() {
		return nil
	}
	home := toolsDir + "/python"
	t.plan.path = appendNew(t.plan.path, home)
	return []Command{{Name: "linking python", Dir: ".", HomeOnly: true,
		Script: `mkdir -p "` + home + `"; cd "` + home + `"; printf '#!/bin/sh\nexec python3 "$@"\n' >python; chmod +x python`}}
}

func (t *tree) anyCheckCalls(program string) bool {
	return slices.ContainsFunc(t.Checks, func(c Check) bool { return c.calls(program) })
}

// recordedInstalls gives the arguments of each `pip install` that a check runs in dir.
func (t *tree) recordedInstalls(dir string) (installs []string) {
	for _, check := range t.Checks {
		for _, call := range check.Calls {
			at := slices.Index(call, "install")
			if at < 1 || !pipProgram.MatchString(call[at-1]) || !check.enters(dir) {
				continue
			}
			var args []string
			for _, word := range call[at+1:] {
				if oneOf(word, "-r --requirement -c --constraint --group --no-deps --pre") {
					args = append(args, word)
				} else if pipArgument.MatchString(word) {
					args = append(args, shell.Quote(word))
				}
			}
			installs = appendNew(installs, strings.Join(args, " "))
		}
	}
	return installs
}

// wheels downloads what the checks' own `pip install` will ask for, so that it works offline and in any environment.
func (t *tree) wheels(dir string, p pyproject, versions []string) []Command {
	installs := t.recordedInstalls(dir)
	if len(installs) == 0 {
		return nil
	}
	t.plan.offline = appendNew(t.plan.offline, `PIP_FIND_LINKS="`+wheelhouse+`"`)
	download := `.venv/bin/python -m pip download -d "` + wheelhouse + `" `
	script := t.newVenv(versions)
	for _, args := range installs {
		script += download + args + "\n"
	}
	if t.has(dir, "setup.py") || p.Project != nil || p.Build.Requires != nil {
		backend := p.Build.Requires
		if backend == nil {
			backend = []string{"setuptools"}
		}
		script += download + quoteAll(backend) + " || true\n"
		// Backends ask for these only while they build.
		if names := strings.Join(backend, " "); strings.Contains(names, "setuptools") {
			script += download + "wheel || true\n"
		} else if strings.Contains(names, "hatchling") || strings.Contains(names, "pdm") {
			script += download + "editables || true\n"
		}
	}
	// A source archive could not be built offline.
	script += `for source in "` + wheelhouse + `"/*.tar.gz; do [ ! -e "$source" ] || .venv/bin/python -m pip wheel --no-deps -w "` + wheelhouse + `" "$source"; done`
	if t.anyCheckCalls("uv") {
		// Each `uv pip install` is answered from uv's own cache.
		for _, args := range installs {
			script += "\nuv pip install --target \"$(mktemp -d)\" " + args
		}
	}
	return []Command{{Name: "pip download", Dir: dir, Script: script}}
}

func quoteAll(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = shell.Quote(word)
	}
	return strings.Join(quoted, " ")
}
