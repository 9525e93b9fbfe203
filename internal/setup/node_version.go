package setup

import (
	"cmp"
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/handoff-gate/handoff/internal/digest"
	"github.com/handoff-gate/handoff/internal/shell"
)

// ltsNames are the code names of Node 4, 6, 8 and so on.
const ltsNames = "argon boron carbon dubnium erbium fermium gallium hydrogen iron jod krypton"

var (
	pinnedNode   = regexp.MustCompile(`(?m)^\s*v?(\d+(?:\.\d+){0,2}|lts/[A-Za-z]+)(?:\.x)*\s*(?:#.*)?$`)
	toolVersions = regexp.MustCompile(`(?m)^\s*node(?:js)?[ \t]+(\S+)`)
)

// fetchNode installs Node $1, or else $2, in $dir. An older Node gets an npm of its own time.
const fetchNode = `mkdir -p "$dir"; cd "$dir"
get() { npm install --prefix . --no-audit --no-fund "$@"; }
get "node@$1" || get "node@$2"
case $(node_modules/.bin/node --version) in
	v?.* | v1[0-4].*) npm=6 ;; v1[5-7].*) npm=8 ;; v1[89].*) npm=9 ;; *) exit ;;
esac
PATH=${PATH//"$dir/node_modules/.bin:"/} get "npm@$npm"`

// OnNode adds the fetching of the declared Node, unless the installed one, such as v22.1.0, will do.
func (p Plan) OnNode(installedVersion func() string) Plan {
	allowed, err := semver.NewConstraint(p.nodeVersion)
	if err != nil {
		return p
	}
	installed, err := semver.NewVersion(installedVersion())
	if err != nil || allowed.Check(installed) {
		return p // without a Node there is no npm to fetch one
	}
	version := cmp.Or(nearestLine(allowed, installed.Major()), p.nodeVersion)
	// The registry lacks some releases; another of the same line is the next best.
	line, _, _ := strings.Cut(version, ".")
	prefix := toolsDir + "/node-" + digest.Of(version)[:12]
	script := `dir="` + prefix + `"; set -- ` + shell.Quote(version) + " " + shell.Quote(line) + "; " + fetchNode
	fetch := Command{Name: "fetching Node " + version, Script: script, Dir: p.nodeDir, HomeOnly: true, Key: digest.Of(script), language: node}
	p.Commands = slices.Concat([]Command{fetch}, p.Commands)
	p.path = slices.Concat(p.path, []string{prefix + "/node_modules/.bin"})
	p.Key = digest.Of(p.Key, script)
	return p
}

// chooseNode notes which Node is declared. A run has one: that of the
// innermost project that a check enters, or else of the outermost.
func (t *tree) chooseNode(projects []string) {
	if len(projects) == 0 && t.wanted&node == 0 {
		return
	}
	t.plan.nodeDir = "."
	for i, project := range projects {
		if i == 0 || slices.ContainsFunc(t.Checks, func(c Check) bool { return c.enters(project) }) {
			t.plan.nodeDir = project
		}
	}
	t.plan.nodeVersion = t.declaredNode(t.plan.nodeDir)
}

// declaredNode is the nearest pinned version, or else the nearest range.
func (t *tree) declaredNode(dir string) (engines string) {
	for ; ; dir = path.Dir(dir) {
		var p struct{ Volta, Engines struct{ Node string } }
		_ = json.Unmarshal(t.file(dir, "package.json"), &p) // the check itself reports a broken manifest
		pins := []string{p.Volta.Node, string(t.file(dir, ".nvmrc")), string(t.file(dir, ".node-version"))}
		if m := toolVersions.FindSubmatch(t.file(dir, ".tool-versions")); m != nil {
			pins = append(pins, string(m[1]))
		}
		for _, pin := range pins {
			m := pinnedNode.FindStringSubmatch(pin)
			if m == nil {
				continue // an alias such as lts/* names no version
			}
			name, isName := strings.CutPrefix(m[1], "lts/")
			if !isName {
				return m[1]
			} else if i := slices.Index(strings.Fields(ltsNames), strings.ToLower(name)); i >= 0 {
				return strconv.Itoa(4 + 2*i)
			}
		}
		if engines = cmp.Or(engines, p.Engines.Node); dir == "." {
			return engines
		}
	}
}

// nearestLine is the long-term line whose newest release is allowed, preferring
// the next above the installed one. For ">=22" that is 22, not whatever came out last.
func nearestLine(allowed *semver.Constraints, installed uint64) string {
	const linesAhead, newest = 20, 999
	found := ""
	for line := uint64(4); line < installed+linesAhead; line += 2 {
		if allowed.Check(semver.New(line, newest, newest, "", "")) {
			if found = strconv.FormatUint(line, 10); line >= installed {
				break
			}
		}
	}
	return found
}
