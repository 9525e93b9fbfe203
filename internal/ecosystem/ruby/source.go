package ruby

import (
	"path"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
)

var scanner = lang.NewScanner(lang.Syntax{Comment: `#[^\n]*`, Text: lang.QuotedText, Indented: true})

var tests = lang.TestPattern{
	Start:   regexp.MustCompile(`(?m)^[ \t]*(?:(?:x?it|specify|scenario|test)[ (]+['"]|def test_)([^'"\n]+)`),
	Skips:   regexp.MustCompile(`(?m)^\s*(xit|skip|pending)\b|\bskip:`),
	Repeats: regexp.MustCompile(`\.each\b|it_behaves_like`),
}

var gem = regexp.MustCompile(`(?m)(?:^\s*gem|\.add_(development_)?\w*dependency)[ (]+['"]([\w.-]+)['"](.*)`)

func dependencies(file string, content []byte) (all []lang.Dependency, ok bool) {
	if path.Base(file) != "Gemfile" && path.Ext(file) != ".gemspec" {
		return nil, false
	}
	for _, m := range gem.FindAllStringSubmatch(scanner.Scan(content).Text, -1) {
		all = append(all, lang.Dependency{Name: m[2], Version: lang.OneLine(m[3]), Dev: m[1] != ""})
	}
	return all, true
}
