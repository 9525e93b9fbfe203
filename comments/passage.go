package comments

import (
	"html"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	"golang.org/x/text/unicode/norm"

	"github.com/handoff-gate/handoff/internal/regexp"
)

// A passage is one line of the author's own words: a heading, a list item, a
// line of a paragraph, a table's row or a fence.
type passage struct {
	text string
	// heading is the level of a heading.
	heading int
	// depth is the number of lists around it.
	depth int
	// A table's row has cells, and shares the table's header.
	cells  []string
	header *[]string

	// field is the field that the headings and labels above it name.
	field field
	// above is the nearest heading, label or list item that it stands under.
	above string
	// section counts the headings and commit subjects above it.
	section int

	// rule is set for a horizontal rule.
	rule bool
	// subject is set for the subject of a commit inside a squash message. It ends every section above it.
	subject bool
	// fenced passages keep their lines. isSource is set if the fence's language is not a shell's.
	fenced, isSource bool
	// inHandoff is set from a heading or label that says handoff onwards.
	inHandoff bool
}

// columnNames returns the header of a row, as far as the row has cells. Any other passage has none.
func (p passage) columnNames() []string {
	if p.header == nil {
		return nil
	}
	header := *p.header
	return header[:min(len(header), len(p.cells))]
}

var (
	// botTextStart and botTextEnd are the marks that other bots put around their additions.
	botTextStart = regexp.MustCompile(`(?i)<!--\s*(this is an auto-generated|cursor_summary|` +
		`start copilot (coding agent tips|original prompt)|ellipsis_hidden|greptile_comment|` +
		`devin-review-badge-begin)|` +
		`^#+\s*(summary by \w+|(greptile|cubic|codecov) (summary|overview|report)|pull request overview|` +
		`walkthrough$|\[codecov\]|ci (results?|report|summary) for|coverage report|` +
		`.{0,80}quality gate (passed|failed))|` +
		`^(bumps \[|this pr contains the following updates|the latest updates on your projects)`)
	botTextEnd = regexp.MustCompile(`(?i)<!--\s*(end of auto-generated|/cursor_summary|/greptile_comment|` +
		`devin-review-badge-end)`)
	// A mailed reply quotes what follows this line, with or without quote marks.
	mailQuote = regexp.MustCompile(`(?i)^(on .{5,120} wrote:$|-+ ?original message)`)
	footer    = regexp.MustCompile(`(?i)^\W*(generated with|co-authored-by|signed-off-by|link to devin|requested by|` +
		`this pr was (created|generated)|pr created automatically|codex task|view task|triggering command)`)

	htmlComment = regexp.MustCompile(`(?s)<!--.*?(-->|$)`)
	quotedHTML  = regexp.MustCompile(`(?is)<(blockquote|pre)\b.*|<summary>\s*original prompt.*`)
	htmlCode    = regexp.MustCompile(`(?i)</?(code|tt|kbd)>`)
	htmlLabel   = regexp.MustCompile(`(?i)</?(summary|b|strong|h\d)>`)
	htmlTag     = regexp.MustCompile(`(?i)</?(a|img|div|p|br|sub|sup|span|details|ul|ol|li|em|i|picture|` +
		`source)(\s[^<>]*)?/?>`)
	// backslashed is a code span whose backticks a Windows shell has eaten.
	backslashed = regexp.MustCompile(`(^|\s)\\([\w.][^\\\n]*[^\s\\])\\(\s|[.,:;]|$)`)
	citation    = regexp.MustCompile(`【[^【】]*】|~~[^~]+~~`)
	tableRule   = regexp.MustCompile(`^\|?\s*:?-+:?\s*(\|\s*:?-+:?\s*)*\|?$`)
)

// passages lists the author's own words in order.
func (d document) passages() []passage {
	blocks := d.authorBlocks()
	all := make([]passage, 0, mostPassages(blocks))
	inBotText := false
	for _, node := range blocks {
		raw := norm.NFC.String(validText(node.Lines().Value(d.source)))
		p := passage{depth: listDepth(node), subject: d.isSquashedSubject(node)}
		switch node := node.(type) {
		case *ast.FencedCodeBlock:
			p.fenced = true
			p.text = raw
			p.isSource = !slices.Contains(shellLanguages, strings.ToLower(string(node.Language(d.source))))
		case *ast.CodeBlock:
			p.fenced = true
			p.text = raw
		case *ast.ThematicBreak:
			p.rule = true
		case *ast.Heading:
			p.text = visibleText(raw)
			// Code or several lines are a paragraph that became a heading because "---" was typed under it.
			if !strings.ContainsAny(p.text, "`\n") {
				p.heading = node.Level
			}
			raw = "# " + strings.TrimSpace(raw)
		default:
			p.text = visibleText(raw)
		}
		switch {
		case p.fenced && inBotText:
		case p.fenced:
			all = append(all, p)
		case botTextEnd.MatchString(raw):
			inBotText = false
		case inBotText || botTextStart.MatchString(raw):
			inBotText = true
		case startsQuotedMail(node, raw):
			return withoutRepeats(all, (*passage).repeats)
		case p.heading > 0 || p.rule:
			all = append(all, p)
		default:
			all = p.appendLines(all)
		}
	}
	return withoutRepeats(all, (*passage).repeats)
}

// mostPassages is how many the blocks can give. A list that grows to that size would take several times the memory.
func mostPassages(blocks []ast.Node) (count int) {
	for _, node := range blocks {
		if node.Kind() == ast.KindFencedCodeBlock {
			count++
		} else {
			count += max(node.Lines().Len(), 1)
		}
	}
	return count
}

// startsQuotedMail reports whether the rest of the text is a quoted email that has no quote marks.
func startsQuotedMail(node ast.Node, text string) bool {
	next := node.NextSibling()
	hasQuoteMarks := next != nil && next.Kind() == ast.KindBlockquote
	return !hasQuoteMarks && mailQuote.MatchString(strings.TrimSpace(text))
}

func validText(raw []byte) string {
	if utf8.Valid(raw) { // far quicker than ToValidUTF8
		return string(raw)
	}
	return strings.ToValidUTF8(string(raw), "\ufffd")
}

func listDepth(node ast.Node) (depth int) {
	for ; node != nil; node = node.Parent() {
		if node.Kind() == ast.KindListItem {
			depth++
		}
	}
	return depth
}

// visibleText takes out what a reader does not see, and leaves code spans as they are.
func visibleText(raw string) string {
	hasTags := strings.Contains(raw, "<")
	if hasTags {
		raw = replaceOutsideCode(raw, htmlComment, "")
		raw = replaceOutsideCode(raw, quotedHTML, "")
		raw = replaceOutsideCode(raw, htmlLabel, "**")
		raw = replaceOutsideCode(raw, htmlTag, "")
	}
	if strings.Contains(raw, "【") || strings.Contains(raw, "~~") {
		raw = replaceOutsideCode(raw, citation, "")
	}
	if hasTags {
		raw = replaceOutsideCode(raw, htmlCode, "`")
	}
	if strings.Contains(raw, `\`) && !strings.Contains(raw, "`") {
		raw = backslashed.ReplaceAllString(raw, "$1`$2`$3")
	}
	for _, odd := range oddCharacters {
		raw = strings.ReplaceAll(raw, odd[0], odd[1])
	}
	return strings.TrimSpace(entity.ReplaceAllStringFunc(raw, html.UnescapeString))
}

var oddCharacters = [][2]string{{"\u00a0", " "}, {"\ufe0f", ""}, {"\u200b", ""}, {"\x00", ""}, {"\\`", "`"}, {"’", "'"}}

// entity needs its semicolon, so that `a&&copy` stays a command.
var entity = regexp.MustCompile(`&#?\w{2,6};`)

// appendLines splits a paragraph into table rows and lines, joining those that were only wrapped.
func (p passage) appendLines(all []passage) []passage {
	var header *[]string
	var pending []string
	inCodeSpan := false
	flush := func() {
		p.text = withoutRepeatedSentences(strings.Join(pending, " "))
		if p.text != "" && !footer.MatchString(p.text) {
			all = append(all, p)
		}
		pending = pending[:0]
		inCodeSpan = false
	}
	lines := strings.Split(wrappedRow.ReplaceAllStringFunc(p.text, onOneLine), "\n")
	for i, line := range lines {
		line = strings.TrimSpace(line)
		isRow := strings.Contains(line, "|")
		switch {
		case isRow && header == nil && i+1 < len(lines) && tableRule.MatchString(strings.TrimSpace(lines[i+1])):
			flush()
			header = new(cells(line))
		case isRow && header != nil:
			if !tableRule.MatchString(line) {
				all = append(all, passage{depth: p.depth, cells: cells(line), header: header})
			}
		default:
			if len(pending) > 0 && !inCodeSpan && !isWrapped(pending[len(pending)-1], line, p.depth > 0) {
				flush()
			}
			pending = append(pending, line)
			if strings.Count(line, "`")%2 == 1 {
				inCodeSpan = !inCodeSpan
			}
		}
	}
	flush()
	return all
}

// wrappedRow is a table's row that runs over several lines.
var wrappedRow = regexp.MustCompile(`(?m)^\|.*[^|\s] *(\n([^|\n].*)?[^|\s] *){0,8}?\n([^|\n].*)?\| *$`)

func onOneLine(text string) string { return strings.ReplaceAll(text, "\n", " ") }

func cells(row string) []string {
	row = strings.ReplaceAll(strings.Trim(row, "| "), `\|`, "\x00")
	var all []string
	for _, cell := range splitAt(row, mask(row), cellBar) {
		all = append(all, strings.ReplaceAll(cell, "\x00", "|"))
	}
	return all
}

var cellBar = regexp.MustCompile(`\|`)
