package python

import (
	"fmt"
	"path"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
)

// A string of several lines that starts its line is taken for a docstring.
var scanner = lang.NewScanner(lang.Syntax{
	Comment:  `#[^\n]*|(?m:^)[ \t]*r?(?:` + longText + `)`,
	Text:     longText + `|` + lang.QuotedText,
	Indented: true,
})

const longText = `"""(?s:.*?)"""|'''(?s:.*?)'''`

var runners = []lang.Runner{{
	Command: `py\.?test(-3)?`, Selects: "-k -m", Excludes: "--deselect --ignore --ignore-glob",
	Narrows: "--lf --last-failed --testmon",
	Valued: "-c -p -o -n -W -r --cov --cov-report --cov-config --tb --rootdir --junitxml --junit-xml --color " +
		"--import-mode --dist --basetemp --log-level --log-cli-level --ds --benchmark-json",
}, {
	Command: `unittest( discover)?|(manage\.py|django) test`, Selects: "-k -p --pattern --tag",
	Excludes: "--exclude-tag", Valued: "-t --top-level-directory --settings", Folders: "-s --start-directory",
}, {
	Command: `[tn]ox( run)?`, Valued: "-e -s -c -f -p --session --sessions --python",
}}

var (
	// decorators may each run over several lines.
	decorators = `(?:[ \t]*@[\w.]+.*\n(?:[ \t]*[^\s@dac].*\n|[ \t]*\n)*?)*`
	tests      = lang.TestPattern{
		Start: regexp.MustCompile(`(?m)^` + decorators + `[ \t]*(?:async +)?def +(test\w*)`),
		End:   regexp.MustCompile(`(?m)^(class|def|if|@)`),
		Skips: regexp.MustCompile(
			`@[\w.]*\b(skip\w*|xfail|expectedFailure)\b|\b(skip|skipTest|xfail)\(|raise [\w.]*SkipTest`),
		Repeats: regexp.MustCompile(`parametrize|parameterized|subTest|\bfor\b`),
	}
	skipsFile  = regexp.MustCompile(`(?m)^(pytestmark\b.*\bskip|raise [\w.]*SkipTest)|allow_module_level`)
	skipsClass = regexp.MustCompile(`(?m)^@[\w.]*\bskip\w*.*\n(?:@.*\n)*class .*\n(?:[ \t].*\n|\n)*`)
)

func findTests(code lang.Code) []lang.DeclaredTest {
	found := tests.Find(code)
	skipsAll := skipsFile.MatchString(code.Shape)
	skipped := strings.Join(skipsClass.FindAllString(code.Shape+"\n", -1), "")
	for i, test := range found {
		found[i].Skipped = test.Skipped || skipsAll || strings.Contains(skipped, "def "+test.Name+"(")
	}
	return found
}

var (
	listsRequirements = regexp.MustCompile(`requirements(/?[^/]*)\.(txt|in)$`)
	requirementParts  = regexp.MustCompile(`^\s*([A-Za-z0-9][\w.-]*)\s*(.*)`)
	forDevelopment    = regexp.MustCompile(`dev|test|lint|doc|typ`)
	nameSeparator     = strings.NewReplacer("_", "-", ".", "-")
)

func dependencies(file string, content []byte) (all []lang.Dependency, ok bool) {
	add := func(requirement any, dev bool) {
		text, _ := requirement.(string)
		if m := requirementParts.FindStringSubmatch(text); m != nil && m[1] != "python" {
			name := strings.ToLower(nameSeparator.Replace(m[1]))
			all = append(all, lang.Dependency{Name: name, Version: lang.OneLine(m[2]), Dev: dev})
		}
	}
	if listsRequirements.MatchString(file) {
		for line := range strings.Lines(lang.StripComments(string(content))) {
			add(line, forDevelopment.MatchString(file))
		}
		return all, true
	}
	var p pyproject
	if path.Base(file) != "pyproject.toml" || toml.Unmarshal(content, &p) != nil {
		return nil, false
	}
	for group, requirements := range p.requirementsByGroup() {
		for _, requirement := range requirements {
			add(requirement, group != "" && forDevelopment.MatchString(group))
		}
	}
	return all, true
}

// requirementsByGroup has what every user needs under the empty name.
func (p pyproject) requirementsByGroup() map[string][]any {
	groups := map[string][]any{}
	addTexts := func(group string, requirements []string) {
		for _, requirement := range requirements {
			groups[group] = append(groups[group], requirement)
		}
	}
	addTable := func(group string, versions map[string]any) {
		for name, version := range versions {
			groups[group] = append(groups[group], fmt.Sprint(name, " ", version))
		}
	}
	if p.Project != nil {
		addTexts("", p.Project.Dependencies)
		for extra, requirements := range p.Project.Extras {
			groups[extra], _ = requirements.([]any)
		}
	}
	addTexts("dev", p.Tool.UV.Dev)
	for _, requirements := range p.Groups {
		groups["dev"] = append(groups["dev"], requirements...)
	}
	if poetry := p.Tool.Poetry; poetry != nil {
		addTable("", poetry.Dependencies)
		addTable("dev", poetry.Dev)
		for _, group := range poetry.Group {
			addTable("dev", group.Dependencies)
		}
	}
	return groups
}
