package node

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
)

var scanner = lang.NewScanner(lang.Syntax{
	Comment: lang.SlashComment,
	Text:    lang.QuotedText + "|`(?:[^`\\\\]|\\\\(?s:.))*`",
})

var runners = []lang.Runner{{
	Command: `(node|tsx)( .*)? --test`, Selects: "--test-name-pattern", Excludes: "--test-skip-pattern",
	Narrows: "--test-only", Valued: "-r --require --import --loader --test-reporter --test-reporter-destination",
}, {
	Command: `(playwright|bun|deno|ng|react-scripts) test|cypress run|vitest( run)?|jest|mocha|ava|tap|jasmine`,
	Selects: "-t --testNamePattern -g --grep --fgrep --filter --match --testPathPattern --testPathPatterns --shard " +
		"--project --selectProjects --spec",
	Excludes: "--exclude --ignore --testPathIgnorePatterns --grep-invert",
	Narrows:  "-o --onlyChanged --changed --changedSince --lastCommit --findRelatedTests",
	Valued: "-c --config -r --require --import -R --reporter --reporters --env --environment --pool --mode " +
		"--browser --extension --ui --outputFile --coverageDirectory --file",
	Folders: "--dir",
}}

var (
	// testCall is a test or a group, with what comes after its dots. It may be called as it is required.
	testCall  = regexp.MustCompile(`\b([xf]?(?:it|test|describe)|specify|context|suite)((?:\.\w+)*)(?:['"]\))?\s*\(`)
	isGroup   = regexp.MustCompile(`describe|context|suite`)
	skipsCall = regexp.MustCompile(`^x|\.(skip|todo|fixme)`)
	skipsBody = regexp.MustCompile(`\b(skip|todo):\s*(true|['"])|\b(t|this|ctx)\.(skip|todo)\(`)
	repeats   = regexp.MustCompile(`\.(each|for|forEach)\b|\bfor\s*\(`)
	isHook    = regexp.MustCompile(`\.(before|after|use|step|extend|config|setTimeout|info|mock)`)
)

func findTests(code lang.Code) (tests []lang.DeclaredTest) {
	mayRepeat := repeats.MatchString(code.Shape)
	skippedUntil := 0
	for _, at := range testCall.FindAllStringSubmatchIndex(code.Text, -1) {
		call := code.Text[at[2]:at[5]]
		open := at[1] - 1
		if inString := code.Shape[open] != '('; inString {
			continue
		}
		if end := code.End(open); strings.HasPrefix(code.Shape[end:], "(") {
			open = end // the arguments of each() come first
		}
		arguments := code.Items(open)
		if len(arguments) == 0 || isHook.MatchString(call) || (len(arguments) == 1 && !skipsCall.MatchString(call)) {
			continue
		}
		if isGroup.MatchString(call) {
			if skipsCall.MatchString(call) {
				skippedUntil = max(skippedUntil, code.End(open))
			}
			continue
		}
		body := strings.Join(arguments[1:], ", ")
		start := len(code.Text) - len(strings.TrimLeft(code.Text[open+1:], " \t\r\n"))
		tests = append(tests, lang.DeclaredTest{
			Name: strings.Trim(arguments[0], "'\"`"), At: start, MayRepeat: mayRepeat,
			Skipped: open < skippedUntil || skipsCall.MatchString(call) || skipsBody.MatchString(body),
		})
	}
	return tests
}

func dependencies(file string, content []byte) (all []lang.Dependency, ok bool) {
	if path.Base(file) != "package.json" || !json.Valid(content) {
		return nil, false
	}
	manifest := parsePackage(content)
	add := func(versions map[string]any, dev bool) {
		for name, version := range versions {
			if version := fmt.Sprint(version); !strings.HasPrefix(version, "workspace:") {
				all = append(all, lang.Dependency{Name: name, Version: version, Dev: dev})
			}
		}
	}
	add(manifest.Dependencies, false)
	add(manifest.OptionalDependencies, false)
	add(manifest.PeerDependencies, false)
	add(manifest.DevDependencies, true)
	return all, true
}

var (
	compiler      = regexp.MustCompile(`^(vue-)?tsc$`)
	listsNoFile   = regexp.MustCompile(`"files"\s*:\s*\[\s*\]`)
	includesFiles = regexp.MustCompile(`"include"\s*:\s*\[\s*"`)
	extended      = regexp.MustCompile(`"extends"\s*:\s*"(\.[^"]*?)(?:\.json)?"`)
)

// checksNothing spots a tsconfig.json that only refers to others. The compiler follows those only with --build.
func checksNothing(tree *lang.Tree, call lang.Call) string {
	start := slices.IndexFunc(call.Words, func(word string) bool { return compiler.MatchString(path.Base(word)) })
	if start < 0 {
		return ""
	}
	config := "."
	for _, arg := range lang.ParseArguments(call.Words[start+1:], "-p --project") {
		switch {
		case lang.OneOf(arg.Option, "-b --build"), arg.Option == "" && path.Ext(arg.Value) != "":
			return ""
		case lang.OneOf(arg.Option, "-p --project"):
			config = cmp.Or(arg.Value, config)
		}
	}
	if config = path.Join(call.Dir, config); path.Ext(config) != ".json" {
		config = path.Join(config, "tsconfig.json")
	}
	settings := scanner.Scan(tree.Read(".", config)).Text
	inherited := ""
	if m := extended.FindStringSubmatch(settings); m != nil {
		inherited = scanner.Scan(tree.Read(path.Dir(config), m[1]+".json")).Text
	}
	if !listsNoFile.MatchString(settings) || includesFiles.MatchString(settings+inherited) {
		return ""
	}
	return "`" + strings.ReplaceAll(config, "`", "'") + "` lists no file, so without `-b` the compiler reads none"
}
