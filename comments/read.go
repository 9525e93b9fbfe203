package comments

import (
	"fmt"

	"github.com/yuin/goldmark/ast"

	"github.com/handoff-gate/handoff/internal/regexp"
)

const maxTextBytes = 262144

// An Error says why a handoff is invalid. It repeats none of the handoff's values.
type Error struct {
	// Line counts from 1 in the Markdown.
	Line  int
	Cause string
	// Form is the form in which the handoff was written, if that is known.
	Form Form
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Cause) }

// Read returns the handoff in a description or comment, or nil if it holds
// none. Only the author's own words count. Any error is an *Error.
func Read(markdown string) (*Handoff, error) {
	if len(markdown) > maxTextBytes {
		return nil, &Error{Line: 1, Cause: "the text is too large: the limit is 262,144 bytes"}
	}
	doc, err := parseMarkdown(markdown)
	if err != nil {
		return nil, err
	}
	var found *ast.FencedCodeBlock
	for _, node := range doc.authorBlocks() {
		fence, ok := node.(*ast.FencedCodeBlock)
		if !ok || fence.Info == nil || !handoffWord.Match(fence.Info.Value(doc.source)) {
			continue
		}
		if found != nil {
			line := doc.fenceLine(fence)
			cause := fmt.Sprintf("two handoff blocks, on lines %d and %d; keep one", doc.fenceLine(found), line)
			return nil, &Error{Line: line, Cause: cause, Form: FormBlock}
		}
		found = fence
	}
	if found == nil {
		return readProse(doc.withBlocksRepaired())
	}
	handoff, invalid := decodeBlock(found.Lines().Value(doc.source))
	if invalid != nil {
		return nil, &Error{Line: doc.fenceLine(found) + invalid.Line, Cause: invalid.Cause, Form: FormBlock}
	}
	handoff.separateStatements()
	handoff.findStatements(outline(doc.passages()))
	if len(handoff.Statements) > maxStatements {
		return nil, &Error{Line: 1, Cause: tooManyStatements, Form: FormBlock}
	}
	return handoff, nil
}

// handoffWord leaves out file names, such as the title of a fence that shows .github/handoff.yml.
var handoffWord = regexp.MustCompile(`(?i)(^|[\s,:{(\[])(\.|(ya?ml|json)[-+])?handoff([-+](ya?ml|json))?($|[\s,:})\]])`)
