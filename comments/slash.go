package comments

import (
	"strings"

	"github.com/yuin/goldmark/ast"

	"github.com/handoff-gate/handoff/internal/regexp"
)

// A Command is a slash command, such as "/handoff approve ID".
type Command struct {
	// Name is in lower case, and empty for "/handoff" alone.
	Name string
	Args []string
}

var (
	slashWord = regexp.MustCompile(`(?i)/handoff`)
	slashLine = regexp.MustCompile(`(?im)^[ \t]*/handoff(?:[ \t]+(.*))?$`)
)

// Commands returns the slash commands in a comment. One counts only at the start
// of a line of the author's own words: never quoted, fenced or in backticks.
func Commands(markdown string) []Command {
	if len(markdown) > maxTextBytes || !slashWord.MatchString(markdown) {
		return nil
	}
	doc, err := parseMarkdown(markdown)
	if err != nil {
		return nil
	}
	var commands []Command
	for _, node := range doc.authorBlocks() {
		text := string(node.Lines().Value(doc.source))
		if startsQuotedMail(node, text) {
			break
		}
		isProse := node.Kind() == ast.KindParagraph || node.Kind() == ast.KindHeading
		if !isProse || listDepth(node) > 0 {
			continue
		}
		text = strings.ReplaceAll(replaceOutsideCode(text, htmlComment, ""), "\u00a0", " ")
		for _, match := range slashLine.FindAllStringSubmatch(text, -1) {
			words := strings.Fields(match[1])
			if len(words) == 0 {
				words = []string{""}
			}
			commands = append(commands, Command{Name: strings.ToLower(words[0]), Args: words[1:]})
		}
	}
	return commands
}
