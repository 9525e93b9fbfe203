package setup

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

// maxReached bounds the scripts that are followed from one run's checks.
const maxReached = 256

var (
	makeVariable  = regexp.MustCompile(`(?m)^(?:export[ \t]+)?([\w.-]+)[ \t]*[:?]*=[ \t]*([^#\n]*)`)
	makeReference = regexp.MustCompile(`\$[({]([\w.-]+)[)}]`)
	makeRule      = regexp.MustCompile(`(?m)^([^\s:=#][^:=#\n]*):+((?:[^:=\n][^\n]*)?)$((?:\n+[\t#][^\n]*)*)`)
	makeSilencer  = regexp.MustCompile(`\n\t[@+-]+`)
	shellVariable = regexp.MustCompile(`(?m)^[ \t]*(?:export |readonly )?(\w+)=["']?([\w.@/ -]+)["']?$`)
	shellUse      = regexp.MustCompile(`\$\{?(\w+)\}?`)
	shellComment  = regexp.MustCompile(`(?m)(?:^|[ \t])#.*$`)
	shellShebang  = regexp.MustCompile(`^#!.*\b(?:ba|z|da)?sh\b`)
	goGenerate    = regexp.MustCompile(`(?m)^//go:generate (.*)`)
)

// reached lists the checks, and the package scripts, make recipes, shell scripts and
// generators that they lead to. It goes by names, and so may list too many.
func (t *tree) reached() []Check {
	if t.scripts != nil {
		return t.scripts
	}
	add := func(dir, script string) {
		script = shellComment.ReplaceAllString(strings.NewReplacer("\r", "", "\\\r\n", " ", "\\\n", " ").Replace(script), "")
		if len(t.scripts) < len(t.Checks)+maxReached && !slices.ContainsFunc(t.scripts, func(c Check) bool { return c.Dir == dir && c.Script == script }) {
			t.scripts = append(t.scripts, Check{Dir: dir, Script: script})
		}
	}
	for _, check := range t.Checks {
		add(path.Clean(check.Dir), check.Script)
	}
	for i := 0; i < len(t.scripts); i++ {
		from := t.scripts[i]
		words := strings.FieldsFunc(from.Script, func(r rune) bool { return strings.ContainsRune(" \t\n;&|()'\"`", r) })
		t.packageScripts(from, words, add)
		t.recipes(from, words, add)
		t.shellScripts(from, words, add)
		t.generators(from, add)
	}
	return t.scripts
}

// near lists the folders with such a file in which a script starts or that it names.
func (t *tree) near(from Check, name string) []string {
	return slices.DeleteFunc(slices.Clone(t.byName[name]), func(dir string) bool { return !from.enters(dir) })
}

func (t *tree) packageScripts(from Check, words []string, add func(dir, script string)) {
	mentions := func(list string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return oneOf(strings.Split(word, "=")[0], list) })
	}
	if !mentions("npm pnpm yarn node run-s run-p npm-run-all concurrently turbo lerna") {
		return
	}
	dirs := t.near(from, "package.json")
	if mentions("-r --recursive -F --filter -w --workspace -ws --workspaces workspace workspaces turbo lerna") {
		dirs = slices.DeleteFunc(slices.Clone(t.byName["package.json"]), aside)
	}
	for _, dir := range dirs {
		var p struct{ Scripts map[string]string }
		_ = json.Unmarshal(bytes.TrimPrefix(t.Read(path.Join(dir, "package.json")), []byte("\ufeff")), &p) // the check itself reports a broken manifest
		for _, name := range slices.Sorted(maps.Keys(p.Scripts)) {
			if slices.ContainsFunc(words, func(word string) bool {
				word = strings.TrimPrefix(word, "npm:")
				stem, wild := strings.CutSuffix(word, ":*")
				return name == word || name == "pre"+word || name == "post"+word || wild && strings.HasPrefix(name, stem+":")
			}) {
				add(dir, p.Scripts[name])
			}
		}
	}
}

func (t *tree) recipes(from Check, words []string, add func(dir, script string)) {
	if !slices.Contains(words, "make") {
		return
	}
	for _, name := range []string{"GNUmakefile", "makefile", "Makefile"} {
		for _, dir := range t.near(from, name) {
			text := strings.NewReplacer("\\\r\n", " ", "\\\n", " ", "\r", "").Replace(string(t.Read(path.Join(dir, name))))
			text = expand("MAKE = make\n"+text, makeVariable, makeReference)
			rules := slices.DeleteFunc(makeRule.FindAllStringSubmatch(text, -1), func(rule []string) bool { return rule[1][0] == '.' && !strings.Contains(rule[1], "/") })
			named := slices.DeleteFunc(slices.Clone(rules), func(rule []string) bool {
				return !slices.ContainsFunc(strings.Fields(rule[1]), func(target string) bool { return slices.Contains(words, target) })
			})
			if len(named) == 0 {
				named = rules[:min(1, len(rules))]
			}
			for _, rule := range named {
				add(dir, makeSilencer.ReplaceAllString(rule[3], "\n"))
				for _, needed := range strings.Fields(shellComment.ReplaceAllString(rule[2], "")) {
					if slices.ContainsFunc(rules, func(rule []string) bool { return oneOf(needed, rule[1]) }) {
						add(dir, "make "+needed)
					}
				}
			}
		}
	}
}

func (t *tree) shellScripts(from Check, words []string, add func(dir, script string)) {
	for _, word := range words {
		name := path.Base(word)
		if !oneOf(cmp.Or(path.Ext(name), ".sh"), ".sh .bash") {
			continue
		}
		for _, dir := range t.byName[name] {
			// The folder that the word starts from may be the outcome of a cd, or of a variable.
			file := path.Join(dir, name)
			if !strings.HasSuffix("/"+file, path.Clean("/"+word)) && !strings.Contains(word, "$") {
				continue
			}
			if text := t.Read(file); path.Ext(name) != "" || shellShebang.Match(text) {
				add(from.Dir, expand(string(text), shellVariable, shellUse))
			}
		}
	}
}

func (t *tree) generators(from Check, add func(dir, script string)) {
	if !strings.Contains(from.Script, "go generate") {
		return
	}
	for _, name := range t.Files {
		if path.Ext(name) == ".go" && within(name, from.Dir) && !aside(path.Dir(name)) {
			for _, m := range goGenerate.FindAllSubmatch(t.Read(name), -1) {
				add(from.Dir, string(m[1]))
			}
		}
	}
}

// expand replaces references to the variables that a text itself defines.
func expand(text string, definition, reference *regexp.Regexp) string {
	const depth, maxValue, maxText = 3, 256, 1 << 20
	for range depth {
		if len(text) > maxText {
			break
		}
		values := map[string]string{}
		for _, m := range definition.FindAllStringSubmatch(text, -1) {
			if len(m[2]) <= maxValue {
				values[m[1]] = strings.TrimSpace(m[2])
			}
		}
		text = reference.ReplaceAllStringFunc(text, func(use string) string { return cmp.Or(values[strings.Trim(use, "$(){}")], use) })
	}
	return text
}
