package python

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
)

const (
	// plainBackends make an editable install from the manifest and the names of the packages.
	plainBackends = "setuptools wheel hatchling flit-core poetry-core pdm-backend uv-build"
	// installSettings can make an install build, run or read other files.
	installSettings = "setup.py uv.toml poetry.toml hatch.toml hatch_build.py pdm_build.py"
	// maxIncludeDepth also ends a cycle of requirements files.
	maxIncludeDepth = 4
	maxIncludes     = 8
)

var (
	// usesLocalFiles matches a pyproject.toml that takes a package, a version, a hook or an extension from the tree.
	usesLocalFiles = regexp.MustCompile(`\b(?:path|dynamic|build|hooks|workspace|editable)["']?\s*=|` +
		`file:|\{root:|PROJECT_ROOT|\.(?:workspace|hooks|poetry\.build)\b|` +
		`ext[-_]modules|cmdclass|force-include|shared-(?:data|scripts)|script-files|data-files|find-links`)
	configuresBuild = regexp.MustCompile(`(?m)^\[(?:metadata|options)`)
	includeLine     = regexp.MustCompile(`^(?:-[rc]|--requirement[ =]|--constraint[ =])\s*([\w./-]+)$`)
	// fromIndex matches a line that names a package of the index, or says how to choose among those.
	fromIndex = regexp.MustCompile(`^$|^[A-Za-z0-9][\w.-]*\s*(?:\[[\w, .-]*\])?\s*(?:[<>=!~;(][^@/]*|--hash[^@/]*)?$|` +
		`^(?:-i|--index-url|--extra-index-url)[ =]https?://\S+$|` +
		`^--(?:pre|require-hashes|prefer-binary|only-binary|no-binary|trusted-host)\b[^/]*$`)
	archiveName = regexp.MustCompile(`^\S+\.(?:whl|gz|zip)\b`)
	// metadataFile matches the files whose text a build copies into a package's metadata.
	metadataFile = regexp.MustCompile(`(?i)^(?:readme|licen[cs]e|copying|notice|authors)`)
)

// auditCopies finds a project that was installed as a copy, as a variable in the policy can ask for.
var auditCopies = `shopt -s globstar nullglob
for origin in **/.venv/lib/*/site-packages/*.dist-info/direct_url.json; do
	text=$(<"$origin")
	[[ $text != *file:* || $text =~ \"editable\":\ ?true ]] || exit ` + strconv.Itoa(lang.ExitUnfinished) + `
done`

// markStandalone marks the commands that fill the projects' environments, if none of them can depend on the code.
func markStandalone(p *lang.Planner, projects []project, commands []lang.Command) {
	var placeholders []string
	for _, pr := range projects {
		if !pr.needsOnlyManifests() {
			return
		}
		if pr.isPackage() {
			pr.readMetadataFiles()
			placeholders = append(placeholders, pr.layout()...)
		}
	}
	for _, file := range p.ManifestPaths() {
		if isRequirements(file) && !namesOnlyPackages(p, file, 0) {
			return
		}
	}
	p.Standalone(commands, placeholders, auditCopies)
}

func (p project) needsOnlyManifests() bool {
	hasSettings := p.Has(p.dir, strings.Fields(installSettings)...) || configuresBuild.Match(p.manifests("setup.cfg"))
	hasTrackedVenv := p.HasBelow(path.Join(p.dir, ".venv"), func(string) bool { return true })
	// uv would build the project again when a check syncs, because the manifest is newer than the install.
	if hasSettings || hasTrackedVenv || p.checksUseLock() || usesLocalFiles.Match(p.manifests("pyproject.toml")) {
		return false
	}
	return !slices.ContainsFunc(p.manifest.Build.Requires, func(requirement string) bool {
		return !lang.OneOf(strings.ReplaceAll(packageName(requirement), "_", "-"), plainBackends)
	})
}

func (p project) readMetadataFiles() {
	for _, file := range p.Files {
		if path.Dir(file) == p.dir && metadataFile.MatchString(path.Base(file)) && !isSource(file) {
			p.Manifest(".", file)
		}
	}
}

// layout names the project's packages and top-level modules, which an editable install may map by name.
// A folder that is no package gets one made-up module, so that a new test file changes nothing.
func (p project) layout() (files []string) {
	root := p.importRoot()
	for _, file := range p.Files {
		if !isSource(file) || !lang.Within(file, p.dir) {
			continue
		}
		switch dir := path.Dir(file); {
		case dir == p.dir, dir == root, path.Base(file) == "__init__.py":
			files = append(files, file)
		case !p.Has(dir, "__init__.py"):
			files = append(files, path.Join(dir, "module.py"))
		}
	}
	return files
}

// isRequirements goes by what a manifest is not, since a workflow may give a requirements file any name.
func isRequirements(file string) bool {
	name := path.Base(file)
	return !lang.OneOf(path.Ext(name), ".toml .lock .cfg .ini .python-version") && !metadataFile.MatchString(name)
}

// namesOnlyPackages reports whether a requirements file, with those that it includes, takes everything from an index.
func namesOnlyPackages(p *lang.Planner, file string, depth int) bool {
	if !p.Has(".", file) || depth > maxIncludeDepth {
		return false
	}
	includes := 0
	for line := range strings.Lines(lang.StripComments(lang.JoinLines(string(p.Manifest(".", file))))) {
		line = strings.TrimSpace(line)
		if m := includeLine.FindStringSubmatch(line); m != nil {
			includes++
			if includes > maxIncludes || !namesOnlyPackages(p, path.Join(path.Dir(file), m[1]), depth+1) {
				return false
			}
		} else if !fromIndex.MatchString(line) || archiveName.MatchString(line) {
			return false
		}
	}
	return true
}
