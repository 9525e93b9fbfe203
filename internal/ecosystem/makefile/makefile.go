// Package makefile holds what Handoff knows about make, and about the task runners that imitate it.
package makefile

import (
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
)

// Language is make, just and Task.
var Language = lang.Language{
	Name: "make",
	Patterns: lang.Patterns{
		lang.Builds:        {`make$`},
		lang.Prepares:      {`(make|just) (install|setup|deps|bootstrap)$|make (db[:-])?(migrate|seed)`},
		lang.Serves:        {`(make|just|task) (dev|run|serve|server|start|watch)`},
		lang.Disarmed:      {`g?make(?: .*)? (-[sk]*[ni][sk]*|--dry-run|--just-print|--ignore-errors)`},
		lang.FormatsByTask: {`make|just`},

		lang.RunsAlone:      {`make`},
		lang.NeedsArguments: {`just|task`},
		lang.TaskRunner:     {`g?make|just|task`},
		lang.TargetRunner:   {`g?make`},

		lang.ProjectFile:  {`(GNUm|M|m)akefile`},
		lang.RunnerConfig: {`(GNUm|M|m)akefile|[^/]+\.mk|\.?[Jj]ustfile|Taskfile\.ya?ml`},

		lang.CannotStart: {
			`g?make(\[\d+\])?: \*\*\* No (rule to make target|targets specified)`,
			`g?make: .*: No such file or directory$|error: [Jj]ustfile does not contain recipe`,
		},
	},
	FindChecks: findChecks,
	Follow:     followRecipes,
}

var (
	fileNames = []string{"GNUmakefile", "makefile", "Makefile"}

	definition   = regexp.MustCompile(`(?m)^(?:export[ \t]+)?([\w.-]+)[ \t]*[:?]*=[ \t]*([^#\n]*)`)
	reference    = regexp.MustCompile(`\$[({]([\w.-]+)[)}]`)
	ruleText     = regexp.MustCompile(`(?m)^([^\s:=#][^:=#\n]*):+((?:[^:=\n][^\n]*)?)$((?:\n+[\t#][^\n]*)*)`)
	recipePrefix = regexp.MustCompile(`\n\t[@+-]+`)
)

func findChecks(tree *lang.Tree, dir string) (tasks []lang.Task) {
	text := tree.Text(dir, fileNames...)
	for _, name := range []string{"test", "lint", "typecheck", "check"} {
		target := regexp.MustCompile(`(?m)^(?:[\w-]+ +)*` + name + `(?: +[\w-]+)* *::?(?:[^:=]|$)`)
		if target.MatchString(text) {
			tasks = append(tasks, lang.Task{Tool: "make", Name: name, Run: "make " + name, Wrapper: true})
		}
	}
	return tasks
}

type rule struct {
	targets, prerequisites []string
	recipe                 string
}

func parseRules(text string) (rules []rule) {
	text = lang.Expand("MAKE = make\n"+lang.JoinLines(text), definition, reference)
	for _, m := range ruleText.FindAllStringSubmatch(text, -1) {
		if m[1][0] == '.' && !strings.Contains(m[1], "/") {
			continue // a special target, such as .PHONY
		}
		rules = append(rules, rule{
			targets:       strings.Fields(m[1]),
			prerequisites: strings.Fields(lang.StripComments(m[2])),
			recipe:        recipePrefix.ReplaceAllString(m[3], "\n"),
		})
	}
	return rules
}

func rulesFor(rules []rule, targets ...string) []rule {
	return slices.DeleteFunc(slices.Clone(rules), func(r rule) bool {
		return !slices.ContainsFunc(r.targets, func(target string) bool { return slices.Contains(targets, target) })
	})
}

func followRecipes(tree *lang.Tree, from lang.Check) (scripts []lang.Check) {
	words := from.Words()
	if !slices.Contains(words, "make") {
		return nil
	}
	for _, name := range fileNames {
		for _, dir := range tree.DirsEntered(from, name) {
			rules := parseRules(string(tree.Read(dir, name)))
			chosen := rulesFor(rules, words...)
			if len(chosen) == 0 {
				chosen = rules[:min(1, len(rules))] // the default
			}
			for _, r := range chosen {
				scripts = append(scripts, lang.Check{Dir: dir, Script: r.recipe})
				for _, target := range r.prerequisites {
					if slices.ContainsFunc(rules, func(r rule) bool { return slices.Contains(r.targets, target) }) {
						scripts = append(scripts, lang.Check{Dir: dir, Script: "make " + target})
					}
				}
			}
		}
	}
	return scripts
}
