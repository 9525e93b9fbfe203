package node

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
)

// A manager is a package manager.
type manager string

const (
	npm   manager = "npm"
	pnpm  manager = "pnpm"
	yarn  manager = "yarn"
	bun   manager = "bun"
	berry manager = "berry" // Yarn 2 and later
)

var (
	declaredManager = regexp.MustCompile(`^(npm|pnpm|yarn|bun)@(\d[\w.-]*)`)
	lockFormat      = regexp.MustCompile(`(?m)^(?:lockfileVersion|__metadata:\s+version): ['"]?([\d.]+)`)
	packageSpec     = regexp.MustCompile(`^((?:@\w[\w.-]*/)?\w[\w.-]*)(@[\w.^~-]+)?$`)
	npxCall         = regexp.MustCompile(`(?:^|[\s;&|("'])(?:npx|npm\s+exec)[ \t]+([^;&|)\n]+)`)
	dropQuotes      = strings.NewReplacer(`"`, "", "'", "")
)

func install(p *lang.Planner) []lang.Command {
	projects := p.Projects("package.json")
	var commands []lang.Command
	workspaces := lang.Workspaces{}
	declared := map[string]bool{}
	hasBun := false
	hasBerry := false
	for _, dir := range projects {
		manifest := parsePackage(p.Manifest(dir, "package.json"))
		dependencies := manifest.dependencies()
		for _, name := range dependencies {
			declared[name] = true
		}
		if workspaces.Contains(dir) {
			continue
		}
		workspaces[dir] = workspaceMembers(p, dir, manifest)
		tool, version := chooseManager(p, dir, manifest)
		hasBun = hasBun || tool == bun
		hasBerry = hasBerry || tool == berry
		if tool != npm {
			defineTokens(p, dir, tool)
		}
		commands = append(commands, prepareManager(p, dir, tool, version)...)
		if len(dependencies) > 0 || len(workspaces[dir]) > 0 {
			commands = append(commands, installWith(p, dir, tool))
		}
	}
	if !hasBun && runsBun(p) { // it also runs scripts and tests
		commands = append(commands, prepareManager(p, ".", bun, "")...)
	}
	declared["tsc"] = declared["typescript"]
	commands = append(fetchNode(p, projects), commands...)
	// Yarn 2 and later run the repository's own plugins, and may leave no node_modules to audit.
	if !hasBerry && needsOnlyManifests(p, workspaces) {
		p.Standalone(commands, nil, auditScripts)
	}
	return slices.Concat(commands, fetchTools(p, declared), fetchPinnedTools(p, declared))
}

func (m packageJSON) dependencyGroups() []map[string]any {
	return []map[string]any{m.Dependencies, m.DevDependencies, m.OptionalDependencies, m.PeerDependencies}
}

func (m packageJSON) dependencies() (names []string) {
	for _, group := range m.dependencyGroups() {
		names = slices.AppendSeq(names, maps.Keys(group))
	}
	return names
}

func workspaceMembers(p *lang.Planner, dir string, manifest packageJSON) []string {
	var list []string
	var object struct{ Packages []string }
	// Each form leaves the others empty.
	_ = json.Unmarshal(manifest.Workspaces, &list)
	_ = json.Unmarshal(manifest.Workspaces, &object)
	_ = yaml.Unmarshal(p.Manifest(dir, "pnpm-workspace.yaml"), &object)
	return append(list, object.Packages...)
}

// chooseManager goes by the manifest, then the lock files, then the checks. The version is empty unless declared.
func chooseManager(p *lang.Planner, dir string, manifest packageJSON) (tool manager, version string) {
	hasYarnLock := p.Has(dir, "yarn.lock")
	hasNpmLock := p.Has(dir, "package-lock.json")
	hasBunLock := p.Has(dir, "bun.lock", "bun.lockb")
	switch m := declaredManager.FindStringSubmatch(manifest.PackageManager); {
	case m != nil:
		tool = manager(m[1])
		version = m[2]
	case p.Has(dir, "pnpm-lock.yaml", "pnpm-workspace.yaml"):
		tool = pnpm
	case hasBunLock && (runsBun(p) || (!hasYarnLock && !hasNpmLock)), runsBun(p) && !hasYarnLock && !hasNpmLock:
		tool = bun
	case hasYarnLock && !hasNpmLock, hasYarnLock == hasNpmLock && p.AnyCheckRuns("yarn"):
		tool = yarn
	case !hasNpmLock && p.AnyCheckRuns("pnpm"):
		tool = pnpm
	default:
		tool = npm
	}
	if tool == yarn {
		declaresBerry := version != "" && !strings.HasPrefix(version, "1.")
		if declaresBerry || bytes.Contains(p.Manifest(dir, "yarn.lock"), []byte("\n__metadata:")) {
			tool = berry
		}
	}
	return tool, version
}

func runsBun(p *lang.Planner) bool { return len(p.CallsTo("bun bunx")) > 0 }

// prepareManager sets a package manager's variables, and fetches it unless the machine's will do.
func prepareManager(p *lang.Planner, dir string, tool manager, version string) []lang.Command {
	program := string(tool)
	packageName := program
	defaultVersion := "1"
	switch tool {
	case npm:
		return nil
	case pnpm:
		older := map[string]string{"5.3": "6", "5.4": "7", "6.0": "8", "6.1": "8"}
		defaultVersion = versionForLock(p.Manifest(dir, "pnpm-lock.yaml"), older, "10")
		// The tree is another filesystem than the home folder, so pnpm would put its store in the tree.
		const store = `_config_store_dir="$HOME/.local/share/pnpm/store"`
		p.SetEnv("npm" + store + " pnpm" + store)
		// Since version 11, pnpm does not read npm's variables.
		p.SetOfflineEnv(`pnpm_config_offline="${npm_config_offline:-false}"`)
	case berry:
		program = "yarn"
		packageName = "@yarnpkg/cli-dist"
		older := map[string]string{"4": "2", "5": "3", "6": "3", "8": "4.9"}
		defaultVersion = versionForLock(p.Manifest(dir, "yarn.lock"), older, "4")
		// It reads no proxy from the usual variables.
		p.SetEnv(`${HTTPS_PROXY:+YARN_HTTP_PROXY="$HTTPS_PROXY" YARN_HTTPS_PROXY="$HTTPS_PROXY"}`)
		p.SetEnv("YARN_ENABLE_TELEMETRY=0")
	}
	if version == "" && tool != berry && p.Installed(program) {
		return nil
	}
	version = cmp.Or(version, defaultVersion)
	prefix := lang.ToolsDir + "/" + program + "-" + version
	p.AddPath(prefix + "/node_modules/.bin")
	get := "npm install --prefix . --no-audit --no-fund " + packageName + "@"
	script := `mkdir -p "` + prefix + `"; cd "` + prefix + `"; ` + get + version
	if major, _, exact := strings.Cut(version, "."); exact && tool == berry {
		script += " || " + get + major // not every release is on the registry
	}
	return []lang.Command{lang.Fetch("fetching "+program, dir, script)}
}

// versionForLock is the major version of the package manager that writes a lock file's format.
func versionForLock(lock []byte, older map[string]string, current string) string {
	if m := lockFormat.FindSubmatch(lock); m != nil {
		return cmp.Or(older[string(m[1])], current)
	}
	return current
}

func installWith(p *lang.Planner, dir string, tool manager) lang.Command {
	c := lang.Command{Dir: dir, Name: string(tool) + " install"}
	switch {
	case tool == pnpm:
		c.Script = "pnpm install --no-frozen-lockfile --prefer-offline"
		if p.Manifest(dir, "pnpm-lock.yaml") == nil {
			c.Script += "; rm -f pnpm-lock.yaml"
		}
	case tool == bun:
		p.Manifest(dir, "bun.lock")
		p.Manifest(dir, "bun.lockb")
		c.Script = "bun install --no-save"
	case tool == berry:
		c.Name = "yarn install"
		c.Script = "yarn install --no-immutable" // it cannot run a script without its lock file, so that stays
	case tool == yarn:
		c.Script = "yarn install --pure-lockfile --prefer-offline --non-interactive --ignore-engines"
	case p.Manifest(dir, "package-lock.json") != nil || p.Manifest(dir, "npm-shrinkwrap.json") != nil:
		// A lock file that lags behind its manifest does not stop its author either.
		const flags = " --prefer-offline --no-audit --no-fund"
		c.Name = "npm ci"
		c.Script = "npm ci" + flags + " || npm install --no-save" + flags
	default:
		// The cache may lack a new release, and peers may have drifted apart since the author installed.
		const install = "npm install --no-package-lock --no-audit --no-fund"
		c.Script = install + " --prefer-offline || " + install + " || " + install + " --legacy-peer-deps"
	}
	return c
}

// fetchTools gets what `npx x` needs, unless x is a declared dependency.
func fetchTools(p *lang.Planner, declared map[string]bool) (commands []lang.Command) {
	invalid := func(spec string) bool { return !packageSpec.MatchString(spec) }
	for _, check := range p.Scripts() {
		for _, m := range npxCall.FindAllStringSubmatch(check.Script, -1) {
			specs := npxPackages(strings.Fields(dropQuotes.Replace(m[1])))
			isDependency := len(specs) == 1 && declared[specs[0]]
			if len(specs) == 0 || isDependency || slices.ContainsFunc(specs, invalid) {
				continue
			}
			// A dependency may supply a program of another name than its own.
			script := `[[ $(command -v ` + specs[0] + `) == */node_modules/.bin/* ]] || ` +
				"npm exec --yes --package=" + strings.Join(specs, " --package=") + " -c true"
			commands = append(commands, lang.Command{Name: "npx " + specs[0], Script: script, Dir: check.Dir})
		}
	}
	return commands
}

// npxPackages finds the packages in npx's arguments.
func npxPackages(words []string) (specs []string) {
	for i := 0; i < len(words); i++ {
		switch spec, named := strings.CutPrefix(words[i], "--package="); {
		case named:
			specs = append(specs, spec)
		case lang.OneOf(words[i], "-p --package") && i+1 < len(words):
			i++
			specs = append(specs, words[i])
		case lang.OneOf(words[i], "--no --no-install"):
			return nil
		case strings.HasPrefix(words[i], "-"):
		case specs == nil:
			return words[i : i+1]
		default:
			return specs
		}
	}
	return specs
}
