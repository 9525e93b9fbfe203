package comments

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"

	"github.com/handoff-gate/handoff/internal/regexp"
)

// commitWidth is the column at which git's users, and GitHub when it squashes, wrap a commit message.
const commitWidth = 72

var (
	startsNewLine = regexp.MustCompile(`^(\*\*|__|\$ |[•|]|\p{So}|\[[ xX]\]|[\p{L}][\p{L} /&()-]{0,40}[:：](\s|$))`)
	endsSentence  = regexp.MustCompile(`[.:!?。：]\**$`)
	// unfinishedLine ends with something that no sentence or command ends with.
	unfinishedLine = regexp.MustCompile(`(?i)(\\|,|&&|\|\|| --|[—→]| (and|or|the|a|with|to|of|via|using|ran))$`)
	// commitPrefix opens a conventional commit's subject. It is no label, even when it says "test:".
	commitPrefix = regexp.MustCompile(`^(feat|fix|docs|style|refactor|perf|tests?|build|ci|chore|revert)(\(.*\))?!?: `)
	// squashSubject ends with the pull request's number.
	squashSubject = regexp.MustCompile(`^.*\(#\d+\)\s*\n\s*\n\* `)
)

// isWrapped reports whether next continues the line before it.
func isWrapped(line, next string, inList bool) bool {
	const narrowestWrap = 50
	width := utf8.RuneCountInString(line)
	wordDidNotFit := !wouldFit("- "+line, next) // a list item's mark takes room too
	first, _ := utf8.DecodeRuneInString(next)
	isUnfinished := unfinishedLine.MatchString(lastBytes(line, len(" using"))) // its longest ending
	switch {
	case isUnfinished && !lineMark.MatchString(next) && !checkbox.MatchString(next):
		return true
	case endsSentence.MatchString(line):
		return inList && wordDidNotFit && width <= commitWidth && !startsNewLine.MatchString(next)
	case inList && wordDidNotFit && width <= commitWidth && unicode.IsLower(first):
		return true
	case startsNewLine.MatchString(next):
		return false
	case strings.HasPrefix(next, "`") && strings.HasPrefix(line, "`") && !inList:
		return false
	}
	seemsWrapped := wordDidNotFit || width >= narrowestWrap || strings.HasPrefix(next, "(")
	return seemsWrapped && bareCommand(next) == ""
}

// splitSpan is a code span that was wrapped just before something that opens a Markdown block, such as "> log".
var splitSpan = regexp.MustCompile("(?m)^([^`\n]*(?:`[^`\n]+`[^`\n]*)*`[^`\n]+)\n" +
	"((?:[-+*>#] |<)[^`\n]*[^`\\s]`(?:[^\\w`]|$))")

// withBlocksRepaired undoes what wrapping does to Markdown's blocks.
// Lines may then have other numbers, so it is not for reading a handoff block.
func (d document) withBlocksRepaired() document {
	if !bytes.ContainsRune(d.source, '`') {
		return d
	}
	source := splitSpan.ReplaceAllString(repairFences(string(d.source)), "$1 $2")
	if source == string(d.source) {
		return d
	}
	return parseBlocks([]byte(source))
}

// repairFences unwraps the lines in an indented fence, and gives them its indent again. Without
// that they end the fence early, and the fence's own end opens another that hides the rest of the text.
func repairFences(source string) string {
	if !strings.Contains(source, " ```") {
		return source
	}
	var lines []string
	var indent, fence string
	// wrapped is the previous line, if it had lost its indent.
	var wrapped string
	for line := range strings.SplitSeq(source, "\n") {
		previous := wrapped
		wrapped = ""
		opening := fenceOpening.FindStringSubmatch(line)
		switch {
		case fence == "" && opening != nil:
			indent = strings.Repeat(" ", len(opening[1]))
			fence = opening[2]
		case fence != "" && strings.HasPrefix(strings.TrimLeft(line, " "), fence):
			fence = ""
		case fence != "" && line != "" && !strings.HasPrefix(line, indent):
			wrapped = line
			if previous != "" && !wouldFit(previous, line) && commandCertainty(line) != knownCommand {
				lines = append(lines, " ", line)
				continue
			}
			line = indent + line
		}
		lines = append(lines, "\n", line)
	}
	return strings.Join(lines[1:], "")
}

// wouldFit reports whether the first word of next would have had room on the line before it.
func wouldFit(line, next string) bool {
	word, _, _ := strings.Cut(next, " ")
	return utf8.RuneCountInString(line)+1+utf8.RuneCountInString(word) <= commitWidth
}

var fenceOpening = regexp.MustCompile("^( {0,8}(?:[-*+] |\\d\\d?[.)] )?)(```+)[^`]*$")

// isSquashedSubject reports whether a block is the subject of one of the commits that a squash message lists.
// GitHub writes each as "* subject", followed by an empty line.
func (d document) isSquashedSubject(node ast.Node) bool {
	if !d.listsCommits || listDepth(node) != 1 || node.PreviousSibling() != nil {
		return false
	}
	list, ok := node.Parent().Parent().(*ast.List)
	return ok && list.Marker == '*' && (!list.IsTight || list.ChildCount() == 1)
}
