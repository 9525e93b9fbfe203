package setup

import (
	"bytes"
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
)

type packageJSON struct {
	Dependencies, DevDependencies, OptionalDependencies, PeerDependencies map[string]any

	PackageManager string
	Workspaces     json.RawMessage
}

var (
	declaredManager = regexp.MustCompile(`^(npm|pnpm|yarn)@(\d[\w.-]*)`)
	lockFormat      = regexp.MustCompile(`(?m)^(?:lockfileVersion|__metadata:\s+version): ['"]?([\d.]+)`)
	npmSpec         = regexp.MustCompile(`^((?:@\w[\w.-]*/)?\w[\w.-]*)(@[\w.^~-]+)?$`)
	npxCall         = regexp.MustCompile(`(?:^|[\s;&|("'])(?:npx|npm\s+exec)[ \t]+([^;&|)\n]+)`)
)

func (t *tree) node() {
	projects := t.projects(node, "package.json")
	t.chooseNode(projects)
	var commands []Command
	workspaces := map[string][]string{}
	declared := map[string]bool{}
	for _, dir := range projects {
		var p packageJSON
		_ = json.Unmarshal(t.file(dir, "package.json"), &p) // the check itself reports a broken manifest
		needs := false
		for _, group := range []map[string]any{p.Dependencies, p.DevDependencies, p.OptionalDependencies, p.PeerDependencies} {
			for name := range group {
				declared[name], needs = true, true
			}
		}
		installed := false
		for root, patterns := range workspaces {
			installed = installed || member(root, dir, patterns)
		}
		if installed {
			continue
		}
		workspaces[dir] = t.nodeWorkspaces(dir, p)
		manager, fetch := t.nodeManager(dir, p)
		commands = append(commands, fetch...)
		if needs || len(workspaces[dir]) > 0 {
			commands = append(commands, t.nodeInstall(dir, manager))
		}
	}
	declared["tsc"] = declared["typescript"]
	t.add(node, append(commands, t.nodeTools(declared)...))
}

func (t *tree) nodeWorkspaces(dir string, p packageJSON) []string {
	var list []string
	var object struct{ Packages []string }
	// Each form leaves the others empty.
	_ = json.Unmarshal(p.Workspaces, &list)
	_ = json.Unmarshal(p.Workspaces, &object)
	_ = yaml.Unmarshal(t.file(dir, "pnpm-workspace.yaml"), &object)
	return append(list, object.Packages...)
}

// nodeManager names the project's package manager ("berry" for Yarn 2 and later), and fetches it if need be.
func (t *tree) nodeManager(dir string, p packageJSON) (manager string, fetch []Command) {
	manager, version := "npm", ""
	if m := declaredManager.FindStringSubmatch(p.PackageManager); m != nil {
		manager, version = m[1], m[2]
	} else if t.has(dir, "pnpm-lock.yaml") || t.has(dir, "pnpm-workspace.yaml") {
		manager = "pnpm"
	} else if yarnLock, npmLock := t.has(dir, "yarn.lock"), t.has(dir, "package-lock.json"); yarnLock && !npmLock {
		manager = "yarn"
	} else if yarnLock == npmLock && t.checksCall("yarn") {
		manager = "yarn" // where the locks do not tell, the checks do
	} else if !npmLock && t.checksCall("pnpm") {
		manager = "pnpm"
	}
	program, name, usual := manager, manager, "1"
	switch {
	case manager == "npm":
		return manager, nil
	case manager == "pnpm":
		usual = writerOf(t.file(dir, "pnpm-lock.yaml"), map[string]string{"5.3": "6", "5.4": "7", "6.0": "8", "6.1": "8"}, "10")
		// The tree is another filesystem than the home folder, so pnpm would put its store in the tree.
		const store = `_config_store_dir="$HOME/.local/share/pnpm/store"`
		t.plan.env = appendNew(t.plan.env, "npm"+store+" pnpm"+store)
		// Since version 11, pnpm does not read npm's variables.
		t.plan.offline = appendNew(t.plan.offline, `pnpm_config_offline="${npm_config_offline:-false}"`)
	case version != "" && !strings.HasPrefix(version, "1.") || bytes.Contains(t.file(dir, "yarn.lock"), []byte("\n__metadata:")):
		manager, name = "berry", "@yarnpkg/cli-dist"
		usual = writerOf(t.file(dir, "yarn.lock"), map[string]string{"4": "2", "5": "3", "6": "3"}, "4")
		// It reads no proxy from the usual variables.
		t.plan.env = appendNew(t.plan.env, `${HTTPS_PROXY:+YARN_HTTP_PROXY="$HTTPS_PROXY" YARN_HTTPS_PROXY="$HTTPS_PROXY"} YARN_ENABLE_TELEMETRY=0`)
	}
	if version == "" && manager != "berry" && t.Has(program) {
		return manager, nil
	}
	version = cmp.Or(version, usual)
	prefix := toolsDir + "/" + program + "-" + version
	t.plan.path = appendNew(t.plan.path, prefix+"/node_modules/.bin")
	get := "npm install --prefix . --no-audit --no-fund " + name + "@"
	script := `mkdir -p "` + prefix + `"; cd "` + prefix + `"; ` + get + version
	if line, _, exact := strings.Cut(version, "."); exact && manager == "berry" {
		script += " || " + get + line // not every release is on the registry
	}
	return manager, []Command{{Name: "fetching " + program, Dir: dir, HomeOnly: true, Script: script}}
}

func (t *tree) checksCall(program string) bool {
	return slices.ContainsFunc(t.Checks, func(c Check) bool { return c.calls(program) })
}

// writerOf is the major version of the package manager that writes a lock file's format.
func writerOf(lock []byte, older map[string]string, current string) string {
	if m := lockFormat.FindSubmatch(lock); m != nil {
		return cmp.Or(older[string(m[1])], current)
	}
	return current
}

func (t *tree) nodeInstall(dir, manager string) Command {
	const npmFlags = " --prefer-offline --no-audit --no-fund"
	locked := func(name string) bool { return t.file(dir, name) != nil }
	c := Command{Dir: dir, Name: manager + " install"}
	switch {
	case manager == "pnpm" && locked("pnpm-lock.yaml"):
		c.Script = "pnpm install --no-frozen-lockfile --prefer-offline"
	case manager == "pnpm":
		c.Script = "pnpm install --no-frozen-lockfile --prefer-offline; rm -f pnpm-lock.yaml"
	case manager == "berry":
		// It cannot run a script without its lock file, so that stays.
		c.Name, c.Script = "yarn install", "yarn install --no-immutable"
	case manager == "yarn":
		locked("yarn.lock")
		c.Script = "yarn install --pure-lockfile --prefer-offline --non-interactive --ignore-engines"
	case locked("package-lock.json") || locked("npm-shrinkwrap.json"):
		// A lock that lags behind its manifest does not stop its author either.
		c.Name, c.Script = "npm ci", "npm ci"+npmFlags+" || npm install --no-save"+npmFlags
	default:
		// The cache may lack a new release, and peers may have drifted apart since the author installed.
		const install = "npm install --no-package-lock --no-audit --no-fund"
		c.Script = install + " --prefer-offline || " + install + " || " + install + " --legacy-peer-deps"
	}
	return c
}

// nodeTools fetches what `npx x` needs.
func (t *tree) nodeTools(declared map[string]bool) (commands []Command) {
	for _, check := range t.reached() {
		for _, m := range npxCall.FindAllStringSubmatch(check.Script, -1) {
			specs := npxPackages(strings.Fields(strings.NewReplacer(`"`, "", "'", "").Replace(m[1])))
			if len(specs) == 0 || slices.ContainsFunc(specs, func(spec string) bool { return !npmSpec.MatchString(spec) }) ||
				len(specs) == 1 && declared[specs[0]] {
				continue
			}
			// A dependency may supply a program of another name than its own.
			commands = append(commands, Command{Name: "npx " + specs[0], Dir: cmp.Or(check.Dir, "."),
				Script: `[[ $(command -v ` + specs[0] + `) == */node_modules/.bin/* ]] || npm exec --yes --package=` + strings.Join(specs, " --package=") + " -c true"})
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
		case oneOf(words[i], "-p --package") && i+1 < len(words):
			i++
			specs = append(specs, words[i])
		case oneOf(words[i], "--no --no-install"):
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
