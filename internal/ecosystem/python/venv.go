package python

import (
	_ "embed"
	"slices"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
)

//go:embed venv.py
var venvProgram string

// pyenvDefault keeps pyenv's shims working under a .python-version that it lacks.
const pyenvDefault = `PYENV_VERSION="$(cd / && pyenv version-name 2>/dev/null)"`

// If a declared Python cannot be had, venvProgram writes the one that it chose to
// fallbackNote, as an assignment. Exporting pinFallback then keeps uv from insisting.
const (
	fallbackNote = "~/.handoff-python"
	pinFallback  = `$(cat ` + fallbackNote + ` 2>/dev/null || echo UV_PYTHON)`
)

var (
	pinnedVersion = regexp.MustCompile(`(?m)^\s*(?:c?python[-@]?)?(3(?:\.\d+)?)(\.\d+)?\s*$`)
	// anyVersion is met by every interpreter that is still in use.
	anyVersion = regexp.MustCompile(`^\s*(?:>=?|\^)\s*[23](?:\.[0-8](?:\.\d+)?)?\s*$`)
)

// declaredVersions lists the pinned version and the allowed range, where there are any.
func (p project) declaredVersions() (versions []string) {
	for _, dir := range lang.Upward(p.dir) {
		pin := p.Manifest(dir, ".python-version")
		if pin == nil {
			continue
		}
		p.SetOfflineEnv(pyenvDefault)
		// Another patch release is as good, and far likelier to be there.
		if m := pinnedVersion.FindSubmatch(pin); m != nil {
			versions = append(versions, string(m[1]))
		}
		break
	}
	if required := p.manifest.requiredPython(); required != "" && !anyVersion.MatchString(required) {
		versions = append(versions, required)
	}
	return versions
}

// venv starts a script with one of venvProgram's actions on .venv.
func (p project) venv(action string, versions []string) string {
	// The project's own modules must not stand in for those of the tools that install it.
	script := "unset PYTHONPATH VIRTUAL_ENV; "
	if slices.Contains(p.OfflineEnv, pyenvDefault) {
		script += "export " + pyenvDefault + "; "
	}
	if !p.Unconfined {
		script += "export HANDOFF_FALLBACK_NOTE=" + fallbackNote + "; "
	}
	script += `venv() (folder=$PWD/.venv action=$1; shift; cd /; PATH=${PATH//"$folder/bin:"} ` +
		`python3 -E -c ` + lang.Quote(venvProgram) + ` "$action" "$folder" "$@")` + "\nvenv " + action
	for _, version := range versions {
		script += " " + lang.Quote(version)
	}
	return script + "\n"
}

// newVenv starts a script that fills .venv. If that fails, checks get the machine's packages.
func (p project) newVenv() string {
	return p.venv("create", p.versions) + "trap '[ $? = 0 ] || venv borrow' EXIT\n"
}
