package node

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/handoff-gate/handoff/internal/digest"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
)

// ltsNames are the code names of Node 4, 6, 8 and so on.
const ltsNames = "argon boron carbon dubnium erbium fermium gallium hydrogen iron jod krypton"

var (
	pinnedVersion = regexp.MustCompile(`(?m)^\s*v?(\d+(?:\.\d+){0,2}|lts/[A-Za-z]+)(?:\.x)*\s*(?:#.*)?$`)
	toolVersions  = regexp.MustCompile(`(?m)^\s*node(?:js)?[ \t]+(\S+)`)
)

// fetchScript installs Node $1, or else $2, in $dir. An older Node gets an npm of its own time.
const fetchScript = `mkdir -p "$dir"; cd "$dir"
get() { npm install --prefix . --no-audit --no-fund "$@"; }
get "node@$1" || get "node@$2"
case $(node_modules/.bin/node --version) in
	v?.* | v1[0-4].*) npm=6 ;; v1[5-7].*) npm=8 ;; v1[89].*) npm=9 ;; *) exit ;;
esac
PATH=${PATH//"$dir/node_modules/.bin:"/} get "npm@$npm"`

// fetchNode gets the declared Node, unless the installed one will do. A run has one
// Node: that of the innermost project that a check enters, or else of the outermost.
func fetchNode(p *lang.Planner, projects []string) []lang.Command {
	if len(projects) == 0 && !p.Wanted {
		return nil
	}
	dir := "."
	for i, project := range projects {
		if i == 0 || p.AnyCheckEnters(project) {
			dir = project
		}
	}
	declared := declaredVersion(p, dir)
	allowed, err := semver.NewConstraint(declared)
	if err != nil {
		return nil
	}
	installed, err := semver.NewVersion(p.Ask("node", "--version"))
	if err != nil || allowed.Check(installed) {
		return nil // without a Node there is no npm to fetch one
	}
	version := cmp.Or(nearestLTS(allowed, installed.Major()), declared)
	// The registry lacks some releases. Another of the same major version is the next best.
	major, _, _ := strings.Cut(version, ".")
	prefix := lang.ToolsDir + "/node-" + digest.Of(version)[:12]
	p.AddPath(prefix + "/node_modules/.bin")
	script := `dir="` + prefix + `"; set -- ` + lang.Quote(version) + " " + lang.Quote(major) + "; " + fetchScript
	// No manifest has a say in what this script does, so its key leaves them out.
	key := digest.Of(script)
	return []lang.Command{{Name: "fetching Node " + version, Script: script, Dir: dir, HomeOnly: true, Key: key}}
}

// declaredVersion is the nearest pinned version, or else the nearest range.
func declaredVersion(p *lang.Planner, project string) string {
	var engines string
	for _, dir := range lang.Upward(project) {
		manifest := parsePackage(p.Manifest(dir, "package.json"))
		pins := []string{
			manifest.Volta.Node, string(p.Manifest(dir, ".nvmrc")), string(p.Manifest(dir, ".node-version")),
		}
		if m := toolVersions.FindSubmatch(p.Manifest(dir, ".tool-versions")); m != nil {
			pins = append(pins, string(m[1]))
		}
		for _, pin := range pins {
			m := pinnedVersion.FindStringSubmatch(pin)
			if m == nil {
				continue // an alias such as lts/* names no version
			}
			codeName, isCodeName := strings.CutPrefix(m[1], "lts/")
			if !isCodeName {
				return m[1]
			}
			if i := slices.Index(strings.Fields(ltsNames), strings.ToLower(codeName)); i >= 0 {
				return strconv.Itoa(4 + 2*i)
			}
		}
		engines = cmp.Or(engines, manifest.Engines.Node)
	}
	return engines
}

// nearestLTS is the long-term major version whose newest release is allowed, preferring
// the next above the installed one. For ">=22" that is 22, not whatever came out last.
func nearestLTS(allowed *semver.Constraints, installed uint64) string {
	const lookAhead, newest = 20, 999
	found := ""
	for major := uint64(4); major < installed+lookAhead; major += 2 {
		if !allowed.Check(semver.New(major, newest, newest, "", "")) {
			continue
		}
		found = strconv.FormatUint(major, 10)
		if major >= installed {
			break
		}
	}
	return found
}
