package python

import (
	"path"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
)

const (
	wheelhouse       = "$HOME/.cache/handoff-wheels"
	valuedPipOptions = "-r --requirement -c --constraint -e --editable --group -i --index-url --extra-index-url " +
		"-f --find-links -t --target -p --python --only-binary --no-binary --upgrade-strategy --resolution " +
		"--progress-bar --timeout --retries --cache-dir --prefix -C --config-settings --extra --trusted-host"
)

var (
	requirementsFile = regexp.MustCompile(`^(?:requirements(?:[-_./](?:base|common|dev|development|tests?|testing))?|` +
		`(?:dev|tests?)[-_/]requirements)\.txt$`)
	requirement   = regexp.MustCompile(`(?m)^\s*[^#\s]`)
	setupRequires = regexp.MustCompile(`install_requires|extras_require`)
	// needsBuild matches the manifest of a project with programs, plugins or generated code.
	needsBuild = regexp.MustCompile(`(?m)^\[(?:project|tool\.poetry)\.(?:scripts|entry-points|plugins)|` +
		`entry_points|ext[-_]modules|setuptools[-_]scm|hatch-vcs|maturin|scikit-build|meson-python`)
	ownMetadata = regexp.MustCompile(`importlib[._]metadata|importlib import metadata|pkg_resources`)
	pipProgram  = regexp.MustCompile(`^pip[\d.]*$`)
	pipArgument = regexp.MustCompile(`^[\w.][\w./,<>=!~\[\]-]*$`)
)

// pipArguments follow `pip install`. They are empty for a project with no dependencies.
func (p project) pipArguments() string {
	args := slices.Concat(p.requirementsArguments(), quoteEach(p.manifest.testRequirements()))
	extras := p.manifest.testExtras()
	if setupRequires.Match(p.manifests("setup.py", "setup.cfg")) {
		extras = []string{"test", "tests", "testing", "dev"} // pip only warns of an unknown extra
	}
	hasDependencies := len(args) > 0 || len(extras) > 0 || p.manifest.hasDependencies()
	if !p.isPackage() || (!hasDependencies && !p.mustBeInstalled()) {
		return strings.Join(args, " ")
	}
	target := "."
	if len(extras) > 0 {
		target += "[" + strings.Join(extras, ",") + "]"
	}
	editable := strings.Join(append([]string{"-e " + lang.Quote(target)}, args...), " ")
	if p.manifest.Project == nil || p.manifest.Build.Requires != nil {
		return editable
	}
	// An application may list its dependencies and yet be no package that can be built.
	args = append(args, quoteEach(p.manifest.Project.Dependencies)...)
	for _, extra := range p.manifest.testExtras() {
		list, _ := p.manifest.Project.Extras[extra].([]any)
		args = append(args, quoteEach(onlyStrings(list))...)
	}
	if len(args) == 0 {
		return editable
	}
	return editable + " || " + pipInstall + strings.Join(args, " ")
}

func (p project) requirementsArguments() (args []string) {
	for _, file := range p.Files {
		if path.Ext(file) != ".txt" || !lang.Within(file, p.dir) {
			continue
		}
		name := strings.TrimPrefix(file, p.dir+"/")
		if requirementsFile.MatchString(name) && requirement.Match(p.Manifest(p.dir, name)) {
			args = append(args, "-r "+name)
		}
	}
	return args
}

// mustBeInstalled reports whether the project needs a build, or asks for its own installed version.
func (p project) mustBeInstalled() bool {
	if needsBuild.Match(p.manifests("pyproject.toml", "setup.py", "setup.cfg")) {
		return true
	}
	return slices.ContainsFunc(p.DirsWith("__init__.py"), func(dir string) bool {
		isTopPackage := path.Dir(dir) == p.dir || path.Dir(dir) == path.Join(p.dir, "src")
		return isTopPackage && ownMetadata.Match(p.Read(dir, "__init__.py"))
	})
}

// pipInstallArguments is nil for any call but `pip install` and `uv pip install`. It leaves out computed arguments.
func pipInstallArguments(call lang.Call) []lang.Argument {
	at := slices.Index(call.Words, "install")
	isPip := at == 1 && pipProgram.MatchString(call.Program())
	if _, isUV := call.After("uv pip install"); !isPip && !isUV {
		return nil
	}
	args := lang.ParseArguments(call.Words[at+1:], valuedPipOptions)
	return slices.DeleteFunc(args, func(arg lang.Argument) bool { return !lang.IsLiteral(arg.Value) })
}

// installsInChecks gives the arguments of each `pip install` that a check runs in the project.
func (p project) installsInChecks() (installs []string) {
	for _, call := range p.ownCalls() {
		var args []string
		for _, arg := range pipInstallArguments(call) {
			switch {
			case lang.OneOf(arg.Option, "-r --requirement -c --constraint --group"):
				args = append(args, arg.Option, lang.Quote(arg.Value))
			case lang.OneOf(arg.Option, "--no-deps --pre"):
				args = append(args, arg.Option)
			case (arg.Option == "" || lang.OneOf(arg.Option, "-e --editable")) && pipArgument.MatchString(arg.Value):
				args = append(args, lang.Quote(arg.Value))
			}
		}
		if args != nil {
			installs = lang.AppendNew(installs, strings.Join(args, " "))
		}
	}
	return installs
}

// downloadWheels gets what the checks' own `pip install` will ask for, so that it works offline in any environment.
func (p project) downloadWheels() []lang.Command {
	installs := p.installsInChecks()
	// tox builds and installs the project on every run.
	if len(installs) == 0 && !runs(p.ownCalls(), "tox") {
		return nil
	}
	p.SetOfflineEnv(`PIP_FIND_LINKS="` + wheelhouse + `"`)
	const download = `.venv/bin/python -m pip download -d "` + wheelhouse + `" `
	script := p.newVenv()
	if strings.Contains(strings.Join(installs, " "), "--group ") {
		script += pipInstall + "'pip>=25.1'\n"
	}
	for _, args := range installs {
		script += download + args + "\n"
	}
	backend := p.manifest.Build.Requires
	if backend == nil && (p.Has(p.dir, "setup.py") || p.manifest.Project != nil) {
		backend = []string{"setuptools"}
	}
	if backend != nil {
		script += download + lang.QuoteAll(backend) + " || true\n"
	}
	// Backends ask for these only while they build.
	if names := strings.Join(backend, " "); strings.Contains(names, "setuptools") {
		script += download + "wheel || true\n"
	} else if strings.Contains(names, "hatchling") || strings.Contains(names, "pdm") {
		script += download + "editables || true\n"
	}
	// A source archive could not be built offline.
	script += `for source in "` + wheelhouse + `"/*.tar.gz; do [ ! -e "$source" ] || ` +
		`.venv/bin/python -m pip wheel --no-deps -w "` + wheelhouse + `" "$source"; done`
	if len(p.CallsTo("uv")) > 0 {
		// Each `uv pip install` is answered from uv's own cache.
		for _, args := range installs {
			script += "\nuv pip install --target \"$(mktemp -d)\" " + args
		}
	}
	return []lang.Command{p.command("pip download", script)}
}

func quoteEach(words []string) (quoted []string) {
	for _, word := range words {
		quoted = append(quoted, lang.Quote(word))
	}
	return quoted
}
