package node

import (
	_ "embed"
	"encoding/json"
	"path"
	"strconv"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
)

//go:embed audit.js
var auditProgram string

// auditScripts finds the dependencies that run a script of their own, which no manifest of the project shows.
var auditScripts = "node -e " + lang.Quote(auditProgram) + " " + strconv.Itoa(lang.ExitUnfinished)

const (
	lifecycleScripts = "preinstall install postinstall prepublish preprepare prepare postprepare " +
		"dependencies pnpm:devPreinstall"
	lockFiles = "package-lock.json npm-shrinkwrap.json pnpm-lock.yaml yarn.lock bun.lock bun.lockb"
	// installSettings can make an install build, run or read other files.
	installSettings = "binding.gyp .npmrc .yarnrc .yarnrc.yml .pnpmfile.cjs .pnpmfile.mjs pnpmfile.js bunfig.toml"
)

var (
	// onlyGitHooks matches a script whose work no check sees.
	onlyGitHooks = regexp.MustCompile(`^husky(?: install)?(?: \|\| true)?$`)
	// usesLocalFiles matches a manifest that takes a package, a patch or a hook from the tree.
	usesLocalFiles = regexp.MustCompile(`[\s"'@+](?:file|link|portal|patch):\S|` +
		`patchedDependencies|"injected"|injectWorkspacePackages|[pP]npmfile|configDependencies`)
	locksLocalFiles = regexp.MustCompile(`[\s"'@+]file:\S`)
	localPath       = regexp.MustCompile(`^[./~]\S*/|^\.+$|^[^:]*\.(?:tgz|tar|tar\.gz)$`)
)

// needsOnlyManifests reports whether the installs at these roots, with their members, read no other file.
// It has the planner read each manifest that they do.
func needsOnlyManifests(p *lang.Planner, workspaces lang.Workspaces) bool {
	for root, members := range workspaces {
		if !isPlainPackage(p, root) || usesLocalFiles.Match(p.Manifest(root, "pnpm-workspace.yaml")) {
			return false
		}
		for _, name := range strings.Fields(lockFiles) {
			if locksLocalFiles.Match(p.Manifest(root, name)) {
				return false
			}
		}
		for _, dir := range p.DirsWith("package.json") {
			if len(members) == 0 || !lang.Within(dir, root) {
				continue
			}
			// It is read in any case, since the package manager may take its globs to mean more.
			manifest := p.Manifest(dir, "package.json")
			if workspaces.Contains(dir) && (!isPlainPackage(p, dir) || hasPrograms(manifest)) {
				return false
			}
		}
	}
	return true
}

func isPlainPackage(p *lang.Planner, dir string) bool {
	text := p.Manifest(dir, "package.json")
	if p.Has(dir, strings.Fields(installSettings)...) || usesLocalFiles.Match(text) {
		return false
	}
	if p.HasBelow(path.Join(dir, "node_modules"), func(string) bool { return true }) {
		return false
	}
	manifest := parsePackage(text)
	for name, script := range manifest.Scripts {
		if lang.OneOf(name, lifecycleScripts) && !onlyGitHooks.MatchString(script) {
			return false
		}
	}
	for _, group := range manifest.dependencyGroups() {
		for _, version := range group {
			if spec, _ := version.(string); localPath.MatchString(spec) {
				return false
			}
		}
	}
	return true
}

// hasPrograms reports whether a package has programs, which an install links only if their files exist.
func hasPrograms(text []byte) bool {
	var manifest struct {
		Bin         any
		Directories struct{ Bin any }
	}
	_ = json.Unmarshal(text, &manifest) // the install reports a broken manifest
	return manifest.Bin != nil || manifest.Directories.Bin != nil
}
