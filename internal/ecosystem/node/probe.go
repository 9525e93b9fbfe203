package node

import (
	"bytes"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
)

var probing = lang.Probing{
	Title: "JavaScript or TypeScript",
	NotProduct: regexp.MustCompile(`\.(d|min|bundle|config|conf|stories|bench|test-d|tst)\.\w+$|(^|/)(\.[^/]*|` +
		`[gG](ulp|runt)file\.\w+)$|(^|/)(dist|build|coverage|__mocks__|__generated__)/`),
	Declaration: regexp.MustCompile(`^(export )?(default )?((const )?enum|type|interface|declare|abstract) \w|` +
		`^import [^(.]|^export (type )?[{*]|^export default \w+$|^(export )?(let|var) [^=]*$|` +
		`^(const|let|var) \S+ = require \(( \. \w+)*$|^(export )?(default )?(async )?function [^{]*$`),
	Incidental: regexp.MustCompile(`^(set(Timeout|Interval)|clear(Timeout|Interval)|super|require|JSON\.stringify|` +
		`parseInt|process\.emitWarning|Object\.(freeze|definePropert\w+)|Error\.captureStackTrace|` +
		`\w*Error)$|\.(close|unref|mkdir(Sync)?|rm(Sync)?)$`),
	Caches:          regexp.MustCompile(`^(node_modules|jest_\w+|tsx-\d+|node-compile-cache)$`),
	ReturnsAnything: true,
	Simplify:        simplify,
	Negated:         "!(%s)",
	Dropped:         "void 0%.0s",
}

const (
	// template may hold others, one level deep.
	template = "`(?:[^`\\\\$]|\\\\(?s:.)|\\$\\{(?:[^{}`]|`[^`]*`|\\{[^{}]*\\})*\\}|\\$)*`"
	// regularExpression can be told from a division only by what stands before it.
	regularExpression = `(?:[=(,:!&|?;\[]|=>|\breturn)\s*` +
		`(/(?:[^/*\\\n\[]|` + regexpPart + `)(?:[^/\\\n\[]|` + regexpPart + `)*/)`
	regexpPart = `\\.|\[(?:[^\]\\\n]|\\.)*\]`
)

var literal = regexp.MustCompile(lang.SlashComment + `|` + lang.QuotedText + `|(` + template + `)|` + regularExpression)

func simplify(source []byte) []byte {
	simple := bytes.Clone(source)
	for _, at := range literal.FindAllSubmatchIndex(source, -1) {
		start := max(at[2], at[4])
		end := max(at[3], at[5])
		for i := max(start, 0); i < end; i++ {
			switch {
			case i == start, i == end-1:
				simple[i] = '`'
			case simple[i] != '\n':
				simple[i] = ' '
			}
		}
	}
	return simple
}
