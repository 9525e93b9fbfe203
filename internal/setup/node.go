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
	npmSpec         = regexp.MustCompile(`^((?:@\w[\w.-]*/)?\w[\w.-]*)(@[\w.^~-]+)?$`)
	npxCall         = regexp.MustCompile(`(?:^|[\s;&|("'])(?:npx|npm\s+exec)[ \t]+([^;&|)\n]+)`)
)

func (t *tree) node() {
	var commands []Command
	workspaces := map[string][]string{}
	declared := map[string]bool{}
	for _, dir := range t.projects(node, "package.json") {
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
	} else if t.has(dir, "yarn.lock") && !t.has(dir, "package-lock.json") {
		manager = "yarn"
	}
	program, name, usual := manager, manager, "1"
	switch {
	case manager == "npm":
		return manager, nil
	case manager == "pnpm" && bytes.HasPrefix(t.file(dir, "pnpm-lock.yaml"), []byte("lockfileVersion: '6")):
		usual = "8"
	case manager == "pnpm":
		usual = "10"
	case version != "" && !strings.HasPrefix(version, "1.") || bytes.Contains(t.file(dir, "yarn.lock"), []byte("\n__metadata:")):
		manager, name, usual = "berry", "@yarnpkg/cli-dist", "4"
	}
	if version == "" && manager != "berry" && t.Has(program) {
		return manager, nil
	}
	version = cmp.Or(version, usual)
	prefix := toolsDir + "/" + program + "-" + version
	t.plan.path = appendNew(t.plan.path, prefix+"/node_modules/.bin")
	return manager, []Command{{Name: "fetching " + program, Dir: dir, HomeOnly: true,
		Script: `mkdir -p "` + prefix + `"; cd "` + prefix + `"; npm install --prefix . --no-audit --no-fund ` + name + "@" + version}}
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
		c.Script = "yarn install --pure-lockfile --prefer-offline --non-interactive"
	case locked("package-lock.json") || locked("npm-shrinkwrap.json"):
		// A lock that lags behind its manifest does not stop its author either.
		c.Name, c.Script = "npm ci", "npm ci"+npmFlags+" || npm install --no-save"+npmFlags
	default:
		c.Script = "npm install --no-package-lock --no-audit --no-fund"
	}
	return c
}

// nodeTools fetches what `npx x` needs.
func (t *tree) nodeTools(declared map[string]bool) (commands []Command) {
	for _, check := range t.Checks {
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
