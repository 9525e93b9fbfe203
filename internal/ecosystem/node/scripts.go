package node

import (
	"encoding/json"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
)

type packageJSON struct {
	Dependencies, DevDependencies, OptionalDependencies, PeerDependencies map[string]any

	Scripts        map[string]string
	PackageManager string
	Workspaces     json.RawMessage
	Volta, Engines struct{ Node string }
}

// parsePackage returns as much as it can read. The check itself reports a broken manifest.
func parsePackage(text []byte) (manifest packageJSON) {
	_ = json.Unmarshal(text, &manifest)
	return manifest
}

var (
	plainScript = regexp.MustCompile(`^\w[\w:.-]*$`)
	// rewrites matches the scripts that change files or wait for a person.
	rewrites = regexp.MustCompile(`update|write|watch|debug|open|headed|:ui$|^(pre|post)`)
)

func findChecks(tree *lang.Tree, dir string) (tasks []lang.Task) {
	scripts := parsePackage(tree.Read(dir, "package.json")).Scripts
	// The build comes first, because tests may need what it makes.
	usual := []string{"build", "test", "lint", "typecheck", "type-check", "check"}
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(scripts)), func(name string) bool {
		return slices.Contains(usual, name) || lang.KindOfName(name) == 0 || !plainScript.MatchString(name) ||
			rewrites.MatchString(name)
	})
	for i, name := range append(usual, others...) {
		script := scripts[name]
		if script == "" || strings.Contains(script, "no test specified") {
			continue
		}
		manager := nearestManager(tree, dir)
		run := manager + " run " + name
		if name == "test" && manager != "bun" { // `bun test` is Bun's own runner
			run = manager + " test"
		}
		tasks = append(tasks, lang.Task{Tool: manager, Name: name, Run: run, Script: script, OnDemand: i >= len(usual)})
	}
	return tasks
}

var choosesMembers = regexp.MustCompile(` (-F|--filter|-w|--workspace|workspace|--scope|--project)[ =]`)

func runsMembers(tree *lang.Tree, dir, script string) bool {
	isWorkspace := tree.Has(dir, "pnpm-workspace.yaml") ||
		parsePackage(tree.Read(dir, "package.json")).Workspaces != nil
	return isWorkspace && !choosesMembers.MatchString(script)
}

func onlyDependenciesDiffer(file string, before, after []byte) bool {
	var old, current map[string]any
	isManifest := path.Base(file) == "package.json"
	if !isManifest || json.Unmarshal(before, &old) != nil || json.Unmarshal(after, &current) != nil {
		return false
	}
	isIgnored := func(key string, _ any) bool {
		return key == "version" || strings.HasSuffix(strings.ToLower(key), "dependencies")
	}
	maps.DeleteFunc(old, isIgnored)
	maps.DeleteFunc(current, isIgnored)
	return reflect.DeepEqual(old, current)
}

// nearestManager looks upward too, because a workspace keeps its lock file at its root.
func nearestManager(tree *lang.Tree, project string) string {
	for _, dir := range lang.Upward(project) {
		declared, _, _ := strings.Cut(parsePackage(tree.Read(dir, "package.json")).PackageManager, "@")
		switch {
		case lang.OneOf(declared, "npm pnpm yarn bun"):
			return declared
		case tree.Has(dir, "pnpm-lock.yaml", "pnpm-workspace.yaml"):
			return "pnpm"
		case tree.Has(dir, "package-lock.json"):
			return "npm"
		case tree.Has(dir, "yarn.lock"):
			return "yarn"
		case tree.Has(dir, "bun.lock", "bun.lockb"):
			return "bun"
		}
	}
	return "npm"
}

func followPackageScripts(tree *lang.Tree, from lang.Check) (found []lang.Check) {
	words := from.Words()
	mentions := func(list string) bool {
		return slices.ContainsFunc(words, func(word string) bool {
			option, _, _ := strings.Cut(word, "=")
			return lang.OneOf(option, list)
		})
	}
	if !mentions("npm pnpm yarn bun node run-s run-p npm-run-all concurrently turbo lerna") {
		return nil
	}
	dirs := tree.DirsEntered(from, "package.json")
	if mentions("-r --recursive -F --filter -w --workspace -ws --workspaces workspace workspaces turbo lerna") {
		dirs = slices.DeleteFunc(tree.DirsWith("package.json"), lang.IsAuxiliary)
	}
	for _, dir := range dirs {
		scripts := parsePackage(tree.Read(dir, "package.json")).Scripts
		for _, name := range slices.Sorted(maps.Keys(scripts)) {
			if slices.ContainsFunc(words, func(word string) bool { return startsScript(word, name) }) {
				found = append(found, lang.Check{Dir: dir, Script: scripts[name]})
			}
		}
	}
	return found
}

// startsScript reports whether a word on a command line may start the package script of this name.
func startsScript(word, name string) bool {
	word = strings.TrimPrefix(word, "npm:")
	if group, ok := strings.CutSuffix(word, ":*"); ok && strings.HasPrefix(name, group+":") {
		return true
	}
	return name == word || name == "pre"+word || name == "post"+word
}
