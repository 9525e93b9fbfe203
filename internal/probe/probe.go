// Package probe finds the statements on a file's changed lines, and the small faults that can be put into them.
// It runs nothing.
package probe

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/syntax"
)

// A Line is a changed line that can run.
type Line struct {
	Number int
	// Point is the start of its statement.
	Point lang.Point
	// Function names the definitions that it is in, such as "Cart.total".
	Function string
	// IsMinor is set if it only handles an error, reports one or logs.
	IsMinor bool
}

// A Source is the changed part of one file.
type Source struct {
	Lines []Line
	// Mutants has at most one for each line.
	Mutants []Mutant
}

var (
	// Hidden folders, samples and other people's code are no product either.
	besideProduct = regexp.MustCompile(`(^|/)(docs?|bench(es|marks?)?|generated|demos?|playground|` +
		`test[_-]?(util|helper|kit)s?)/|[._]gen(erated)?\.\w+$`)
	generatedMark = regexp.MustCompile(`(?im)^\s*(//|#|/?\*|""").*(@generated|\bdo not (edit|modify)\b|` +
		`\b(auto-?generated|automatically generated) (by|from|file|with|using|code)\b|file (is|was) \S* ?generated)`)
)

// IsProduct reports whether a source file that is no test was written as part of the product.
func IsProduct(file string, content []byte) bool {
	const headingBytes = 1000
	if l := ecosystem.OfSource(file); l != nil && l.Probing != nil && l.Probing.NotProduct.MatchString(file) {
		return false
	}
	isGenerated := generatedMark.Match(content[:min(len(content), headingBytes)])
	return !isGenerated && !lang.IsAuxiliary(path.Dir(file)) && !besideProduct.MatchString(file)
}

// Read looks at the changed lines of a file, which has no byte order mark. Its language must have a Probing.
func Read(file string, content []byte, changed map[int]bool) (source Source) {
	language := ecosystem.OfSource(file)
	simple := content
	if language.Probing.Simplify != nil {
		simple = language.Probing.Simplify(content)
	}
	w := walker{Probing: language.Probing}
	w.statements(syntax.Parse(simple, language.Scan(simple)), surroundings{runs: !w.OnlyFunctionsRun})
	slices.SortStableFunc(w.found, func(a, b *statement) int { return a.start.Start - b.start.Start })

	isCounted := map[int]bool{}
	best := map[int]Mutant{}
	for _, s := range w.found {
		column := s.start.Start - bytes.LastIndexByte(content[:s.start.Start], '\n')
		point := lang.Point{Path: file, Line: s.start.Line, Column: column, EndLine: slices.Max(s.lines)}
		if s.functionLine == point.Line {
			point.Function = s.function[strings.LastIndexByte(s.function, '.')+1:]
		}
		isChanged := false
		for _, number := range s.lines {
			isChanged = isChanged || changed[number]
			if changed[number] && !isCounted[number] {
				isCounted[number] = true
				source.Lines = append(source.Lines, Line{
					Number: number, Point: point, Function: s.function, IsMinor: s.handlesError || s.isIncidental,
				})
			}
		}
		if !isChanged {
			continue
		}
		for _, m := range (mutator{w.Probing, content}).mutantsOf(s) {
			if known, found := best[m.Line]; changed[m.Line] && (!found || m.Kind < known.Kind) {
				m.Point = point
				best[m.Line] = m
			}
		}
	}
	slices.SortFunc(source.Lines, func(a, b Line) int { return a.Number - b.Number })
	for _, line := range source.Lines {
		if m, found := best[line.Number]; found {
			source.Mutants = append(source.Mutants, m)
		}
	}
	return source
}
