// Package python holds what Handoff knows about Python.
package python

import (
	"path"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
)

// Language is Python.
var Language = lang.Language{
	Name:         "Python",
	PrintVersion: "python3 --version",
	Patterns: lang.Patterns{
		lang.RunsTests:   {`py\.?test(-3)?|unittest|nose2|doctest|(manage\.py|django|setup\.py) test`},
		lang.Lints:       {`ruff (check|\.)|flake8|pylint|pyflakes|pycodestyle`},
		lang.ChecksTypes: {`mypy|(based)?pyright|(pyre|ty) check`},
		lang.Builds:      {`(uv|poetry|mkdocs) build|build$|compileall|py_compile`},
		lang.Formats:     {`black|isort|ruff format`},
		lang.HasInit:     {`mypy`},
		lang.AddsPackage: {`(uv|poetry) (add|remove)`},
		lang.Publishes:   {`(uv|poetry) publish|twine upload`},
		lang.Prepares: {
			`(python[\d.]* -m |uv )?pip[\d.]* install|python[\d.]* -m venv|uv (sync|venv|lock$)`,
			`(poetry|pipenv|pdm) install|(python[\d.]* )?manage\.py migrate$|alembic upgrade`,
		},
		lang.Serves: {
			`(python[\d.]* -m )?(http\.server|uvicorn|gunicorn|flask( --app \S+)? run|streamlit run|mkdocs serve)`,
			`(python[\d.]* -m )?jupyter (lab|notebook)|(python[\d.]* )?manage\.py runserver`,
			`python[\d.]* (\S*/)?server(\.\w+)?$`,
		},
		lang.Wrapper:        {`uvx|(uv|poetry|pipenv|pdm) run`},
		lang.Launcher:       {`(python[\d.]*|coverage run)( -\S+( error\S*| dev)?)*? -m|python[\d.]*`},
		lang.ExaminesOutput: {`python[\d.]*`},
		lang.Evaluates:      {`python[\d.]* -c`},
		lang.FormatsByTask:  {`ruff`},
		lang.Edits:          {`(black|isort)( |$)|(uv|poetry) (add|remove)`},

		lang.OwnProgram:       {`python.*|pip3?|uv|poetry|` + strings.Join(tools, "|")},
		lang.RunsAlone:        {`py\.?test|tox|nox|mypy|pyright|flake8|pylint|pyflakes`},
		lang.NamedLinter:      {`ruff|flake8|pylint|isort`},
		lang.NamedTypeChecker: {`mypy|pyright`},
		lang.NamedRunner:      {`pytest|unittest|tox|nox`},
		lang.NamedLanguage:    {`python`},
		lang.NamedLayer:       {`back-?end`},
		lang.NeedsArguments: {
			`python|pip|uv|uvx|poetry|pipenv|pdm|hatch|ruff|black|isort|bandit|coverage`,
			`sphinx-build|mkdocs|alembic|flask|uvicorn`,
		},
		lang.TaskRunner:        {`hatch`},
		lang.Interpreter:       {`python[\d.]*`},
		lang.InlineInterpreter: {`python[\d.]*`},
		lang.DisarmingOption:   {`--collect-only|--co|--exit-zero`},
		lang.PrintFunction:     {`print`},
		lang.InertCode:         {`pass|import sys|(sys\.)?exit\(0?\)`},
		lang.WritesFile:        {`\.write_(text|bytes)\(|\bopen\([^)]*,\s*(mode=)?\\?['"][wa]b?\+?\\?['"]`},

		lang.ProjectFile: {`pyproject\.toml|setup\.(py|cfg)|pytest\.ini|tox\.ini|requirements.*\.txt`},
		lang.RunnerConfig: {
			`conftest\.py|\.?pytest\.(ini|toml)|pyproject\.toml|setup\.cfg|tox\.(ini|toml)|noxfile\.py`,
			`(site|user)customize\.py|\.coveragerc`,
		},
		lang.CheckerConfig:  {`\.?(ruff\.toml|mypy\.ini|pylintrc|isort\.cfg)|\.flake8|pyrightconfig\.json|ty\.toml`},
		lang.TestFile:       {`((.+_)?tests?|test_.+)\.py|.+\.ambr`},
		lang.Installed:      {`\.?venv`},
		lang.PrivateInstall: {`\.?venvs?|\.?virtualenvs|\w*conda\d?`},
		lang.Scratch:        {`__pycache__|\.pytest_cache|\.coverage`},
		lang.SourceFile:     {`.+\.pyi?`},
		lang.LockFile:       {`(uv|poetry|pdm|Pipfile|pixi)\.lock|pylock(\..+)?\.toml`},
		lang.GeneratedFile:  {`.+_pb2(_grpc)?\.pyi?`},

		lang.SetsTestsApart: {`(?m)^pytestmark\b.*\bskip|allow_module_level`},
		lang.SilencesFile: {
			`#\s*((ruff|flake8): *noqa|mypy: |pyright: |pylint: *(skip-file|disable)|type: *ignore)`,
		},
		lang.UsesTestLibrary: {`(?m)^\s*(import|from) (pytest|unittest|mock|hypothesis)\b`},
		lang.IncludesTests:   {`\btestpaths\s*=`},
		lang.ExcludesTests:   {`\b(?:norecursedirs|collect_ignore\w*)\s*=|--(?:ignore|deselect)[= ]|-m\W+not\b`},

		lang.CannotStart: {
			`\S*python[\d.]*: (can't open file|No module named)|(ModuleNotFound|Import)Error\b`,
			`ERROR: (file or directory )?not found: `,
		},
		lang.MaybeNotDownloaded: {
			`ERROR: No matching distribution found for`,
			`because the network was disabled|Network connectivity is disabled`,
		},
		lang.StaleLock: {`lockfile at .* needs to be updated|changed significantly since poetry\.lock`},
		lang.ImportFailed: {
			`no module named|ImportError|PackageNotFoundError|DistributionNotFound|fixture '\S+' not found`,
		},
	},
	Names: lang.Names{
		lang.Manifests: `requirements*.{txt,in} *[-_.]requirements.{txt,in} constraints*.txt
			pyproject.toml setup.py setup.cfg pipfile pipfile.lock poetry.lock uv.lock pdm.lock
			pylock.toml pylock.*.toml environment.{yml,yaml} conda-lock.{yml,yaml} pixi.toml pixi.lock`,
		lang.ManifestPaths: "**/requirements/*.{txt,in}",
		lang.TestHooks:     "*[sS]etUp* setup setup_* tear[dD]own* autouse pytest_* load_tests pytestmark",
		lang.ResolvingSettings: `mypy_path python_version pythonVersion extraPaths target-version pythonpath
			plugins`,
		lang.PackageFiles:         "__init__",
		lang.ProjectBins:          ".venv/bin",
		lang.CredentialFiles:      "pip.conf .pypirc .condarc",
		lang.CredentialVariables:  "PIP_CONFIG_FILE",
		lang.InstallationMarks:    "pyvenv.cfg conda-meta",
		lang.RootVariables:        "PYENV_ROOT",
		lang.VersionVariables:     "PYENV_VERSION",
		lang.CertificateVariables: "REQUESTS_CA_BUNDLE PIP_CERT",
	},
	Env: lang.Env{
		lang.Always:  {"PIP_DISABLE_PIP_VERSION_CHECK": "1"},
		lang.Online:  {"PIP_RETRIES": "2", "UV_HTTP_RETRIES": "1"}, // or they wait ten seconds for a registry
		lang.Offline: {"PIP_NO_INDEX": "1", "PIP_RETRIES": "0", "UV_OFFLINE": "1"},
	},
	MissingTools: []lang.MissingTool{{
		Pattern: `(?m)^\S*python[\d.]*: No module named (\S+)$`,
		Cause:   "the Python module %s is not installed",
	}, {
		Pattern: `(?m)^error: No interpreter found for (Python \S+)`,
		Cause:   "%s is not installed",
		Certain: true,
	}, {
		Pattern: `(?m)^error: Failed to spawn: .([\w.-]+)`,
		Cause:   "%s is not installed",
	}, {
		Pattern: `could not find python interpreter (?:with|matching any of the) spec(?:\(s\):|s) (\S+)`,
		Cause:   "the Python for %s is not installed",
	}},
	UserInstalls: []lang.UserInstall{{Folder: ".local", Show: "lib", Variable: "PYTHONUSERBASE", Value: "."}},
	Mirror:       lang.Mirror{Query: []string{"pip3", "config", "list"}, Configure: configureMirror},

	KindOf:     kindOf,
	FindChecks: findChecks,
	CheckActions: map[string]string{
		"astral-sh/ruff-action":  "ruff {args=check} {src=.}",
		"chartboost/ruff-action": "ruff {args=check} {src=.}",
		"psf/black":              "black {options=--check --diff} {src=.}",
	},
	Install: install,

	Runners:      runners,
	Scan:         scanner.Scan,
	FindTests:    findTests,
	PublicAPI:    publicAPI,
	Dependencies: dependencies,

	Recorder:     recorder,
	Probing:      &probing,
	Readers:      []lang.Reader{{Read: readPytest, Priority: 2}, {Read: readUnittest}},
	WithTestSide: withTestSide,
	Examples:     &examples,
}

var testModule = regexp.MustCompile(`(^|/)(test_[^/]*|[^/]*_test|tests?)\.py$`)

func findChecks(tree *lang.Tree, dir string) []lang.Task {
	settings := tree.Text(dir, "pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini",
		"requirements.txt", "requirements-dev.txt", "requirements-test.txt")
	test := firstTest(tree, dir, settings != "")
	if test == "" {
		return nil
	}
	run := "python3 -m "
	if tree.Has(dir, "uv.lock") {
		run = "uv run " + run
	} else if tree.Has(dir, "poetry.lock") {
		run = "poetry run " + run
	}
	folder := path.Dir(test)
	source := tree.Text(dir, test)
	usesPytest := strings.Contains(settings+source, "pytest") || tree.Has(dir, "conftest.py", folder+"/conftest.py")
	switch {
	case usesPytest || !strings.Contains(source, "unittest"):
		run += "pytest"
	case folder == "." || tree.Has(dir, folder+"/__init__.py"):
		run += "unittest discover"
	default:
		run += "unittest discover -s " + lang.QuoteDir(folder)
	}
	return []lang.Task{{Tool: "python", Name: "test", Run: run}}
}

// firstTest finds a test, relative to dir. Without a manifest, only the root's own tests make a project.
func firstTest(tree *lang.Tree, dir string, hasManifest bool) string {
	for _, file := range tree.Files {
		if !lang.Within(file, dir) || !testModule.MatchString(file) {
			continue
		}
		top, _, nested := strings.Cut(file, "/")
		belongsToRoot := dir == "." && (!nested || top == "tests" || top == "test")
		if hasManifest || belongsToRoot {
			return strings.TrimPrefix(file, dir+"/")
		}
	}
	return ""
}
