package comments

import (
	"slices"
	"strings"
	"unicode"

	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/shell"
)

const maxCommandBytes = 2000

var (
	// runsAlone matches the programs that are a check with no argument, and needsArguments the other known ones.
	runsAlone      = ecosystem.Exactly(lang.RunsAlone)
	needsArguments = ecosystem.Exactly(lang.NeedsArguments,
		`bash|sh|zsh|git|gh|curl|jq|grep|rg|nl|sed|cat|ls|find|diff|cmp|test|echo|cd|env|timeout|source|export`)
	alsoEnglish = ecosystem.Exactly(lang.AlsoEnglish)
	subcommand  = ecosystem.Exactly(lang.Subcommand)
	isOutput    = regexp.MustCompile(`^` + ecosystem.Pattern(lang.ErrorLine) + `|: (command )?not found`)
)

var (
	scriptPath = regexp.MustCompile(
		`^(\.{1,2}/\S*[^/.]|(\S*/)?(bin|scripts?|tools|hack|ci)/[\w.-]+(/[\w.-]+)*|[\w./-]+\.(sh|bash|ps1))$`)
	notRunnable = regexp.MustCompile(`\.(md|txt|json|ya?ml|toml|lock|html|css|go|rs|tsx?|jsx?|java|c|h|tf|sql|xml)$`)
	programName = regexp.MustCompile(`^[a-z][a-z0-9_-]+$`)
	toolWord    = regexp.MustCompile(`^(--?[a-zA-Z].*|test|check|lint|build|verify|validate|run|` +
		`install|fmt|format|diff|\.|\S+/\S*|[\w-]+\.[a-z]+)$`)
	placeholder = regexp.MustCompile(`<[a-zA-Z][\w ,/|-]*>|\{\{.*\}\}| (\.\.\.|…)$`)
	// english are words that no command has, outside quotes.
	english = words(`the|a|an|is|are|was|were|be|been|has|have|sure|that|this|these|it|to|of|for|with|and|or|` +
		`not|on|in|now|still|should|will|can|found|missing|installed|available|unavailable|` +
		`pass|passe[sd]|fails?|failed|works?d|works|succeeded|reports|shows|returns`)
	// aboutTool matches words about a tool, such as "pre-commit hook" or "ruff / mypy", that have a command's shape.
	aboutTool = regexp.MustCompile(`^\S+ (hooks?|checks|suites?|config|[A-Z][a-z]\w*|v?\d+\.[\dx.]+|[/+&])( |$)|` +
		`^(test|find|source|diff|export) [a-z]+( |$)| [a-z]{4,}ed$`)
	quotedText = regexp.MustCompile(`'[^']*'|"[^"]*"|\S*[./:=-]\S*`)
	// bareEnd is where a command without backticks gives way to its note or result.
	bareEnd = regexp.MustCompile(`(?i)\s+[*_]*[(（]|[:,;](\s|$)|：|\s+(—|–|-|->|=>|→|#)\s|\s*[—\p{So}]|` +
		`\s+\**(pass(e[sd])?|fail(s|ed)?|ok|green|succeed(s|ed)|not run|skipped|was|is|and|but|which|` +
		`exit(s|ed)?|could|did|all|(currently |still )?reports|completed?s?|successfully|locally|\d+ pass\w*)` +
		`\**([\s.,:;]|$)|\b\.($| [A-Z])`)
	quotes = regexp.MustCompile(`'[^']*'|"[^"]*"`)
)

// A certainty says how sure we are that a text is a command.
type certainty int

const (
	noCommand certainty = iota
	// maybeCommand has the shape of a command, with a program that we do not know.
	maybeCommand
	knownCommand
)

func commandCertainty(text string) certainty {
	if len(text) > maxCommandBytes || placeholder.MatchString(quotes.ReplaceAllString(text, "")) {
		return noCommand
	}
	sure := programCertainty(text)
	if sure == noCommand || isOutput.MatchString(text) {
		return noCommand
	}
	if _, parses := shell.Calls(text); !parses {
		return noCommand
	}
	return sure
}

// beforeProgram is an assignment or a negation.
var beforeProgram = regexp.MustCompile(`^(\(?\w+=|!$)`)

// quotedValue may hold spaces, as in A='b c' or A=$(b c).
var quotedValue = regexp.MustCompile(`'[^']*'|"[^"]*"|\$\([^()]*\)`)

// programCertainty goes by the name of the program.
func programCertainty(text string) certainty {
	fields := strings.Fields(maskMatches(text, quotedValue))
	if len(fields) == 0 {
		return noCommand
	}
	for len(fields) > 1 && beforeProgram.MatchString(fields[0]) {
		fields = fields[1:]
	}
	program := strings.TrimPrefix(fields[0], "(")
	name := program[strings.LastIndex(program, "/")+1:]
	hasArguments := len(fields) > 1
	isKnown := runsAlone.MatchString(name) || needsArguments.MatchString(strings.TrimRight(name, ".0123456789"))
	isScript := scriptPath.MatchString(program) && !notRunnable.MatchString(program)
	looksLikeTool := programName.MatchString(program) && slices.ContainsFunc(fields[1:], toolWord.MatchString)
	switch {
	case alsoEnglish.MatchString(program) && (!hasArguments || !subcommand.MatchString(program+" "+fields[1])):
		return noCommand
	case runsAlone.MatchString(program), isKnown && hasArguments:
		return knownCommand
	case isScript && (hasArguments || strings.HasPrefix(program, "./")):
		return knownCommand
	case isScript && !strings.HasPrefix(program, "/"):
		return maybeCommand
	case looksLikeTool && !readsAsEnglish(text):
		return maybeCommand
	}
	return noCommand
}

func readsAsEnglish(text string) bool {
	return english.MatchString(quotedText.ReplaceAllString(text, "_"))
}

// mayOpenWithProgram is a quick test that is false if the first word is a plain one, and no program that we know.
func mayOpenWithProgram(line string) bool {
	word, _, _ := strings.Cut(line, " ")
	word = strings.TrimRight(word, ":,;.")
	isPlain := !strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsLetter(r) })
	return !isPlain || runsAlone.MatchString(word) || needsArguments.MatchString(word)
}

// bareCommand returns the command with no backticks that a text opens with, if there is one.
func bareCommand(text string) string {
	line := strings.TrimSpace(text[:min(len(text), maxCommandBytes+1)])
	mayBeCommand := mayOpenWithProgram(line) || strings.Contains(line, " -") || unknownTask.MatchString(line)
	if !mayBeCommand || strings.HasPrefix(text, "`") {
		return ""
	}
	text = line
	masked := quotes.ReplaceAllStringFunc(text, func(quote string) string { return strings.Repeat("x", len(quote)) })
	least := knownCommand
	if end := bareEnd.FindStringIndex(masked); end != nil {
		// An option and a result together give away a program that we do not know.
		if strings.Contains(text[:end[0]], " -") && outcome(text[end[0]:]) != "" {
			least = maybeCommand
		}
		text = text[:end[0]]
	} else if unknownTask.MatchString(text) {
		least = maybeCommand
	}
	text = strings.TrimSpace(text)
	// After a linter, "clean" is a verdict. After a build tool it is a task.
	if command, _, ok := strings.Cut(text+" ", " clean "); ok && toolName.MatchString(command) {
		text = command
	}
	// "mypy passed" names a tool, and does not say how it was run.
	isOnlyName := !strings.ContainsAny(text, " /") && wordsFollow.MatchString(line[len(text):])
	if isOnlyName || aboutTool.MatchString(text) || strings.Contains(text, "`") {
		return ""
	}
	if commandCertainty(text) < least || readsAsEnglish(text) {
		return ""
	}
	return strings.ReplaceAll(text, `\_`, "_")
}

var (
	wordsFollow = regexp.MustCompile(`^(,| \w)`)
	// unknownTask is a task with an option or a path, which no sentence looks like.
	unknownTask = regexp.MustCompile(`^\S+ (run|exec|test|check|lint|build)( \S+)? (-\S+|\S+/\S+)( |$)`)
)

// A command with no backticks may begin after bareOpening at the start of a text, or after bareStart within it.
var (
	bareOpening = regexp.MustCompile(`(?i)^(?:\$ |ran:? )`)
	bareStart   = regexp.MustCompile(`(?i)(?:\bran|\bran:|:|;|,|\band|\bthen|\bwith|\bvia|\brunning) | \(`)
)

// bareStarts returns the places of the words after which a command with no backticks may begin.
func bareStarts(text string) [][]int {
	const maxTries = 12
	masked := maskAsides(text)
	opening := len(bareOpening.FindString(masked))
	starts := [][]int{{0, opening}}
	for _, at := range bareStart.FindAllStringIndex(masked, maxTries) {
		if at[0] >= max(opening, 1) && len(starts) < maxTries {
			starts = append(starts, at)
		}
	}
	return starts
}

// withBackticks puts a text's bare commands in code spans, so that both kinds are read alike.
func withBackticks(text string) string {
	var b strings.Builder
	from := 0
	for _, at := range bareStarts(text) {
		rest := text[at[1]:]
		inParentheses := strings.HasSuffix(text[:at[1]], "(")
		if inParentheses {
			rest, _, _ = strings.Cut(rest, ")")
		}
		command := bareCommand(rest)
		// In the middle of a sentence, only a well-known check or the rest of a list is taken for a command.
		isExpected := from > 0 || at[0] == 0 || strings.ContainsAny(text[at[0]:at[1]], ":;rR")
		isWellKnown := strings.Contains(command, " ") && shell.KindOf(command) != 0
		if inParentheses {
			isExpected = false
			isWellKnown = isWellKnown && command == rest && len(strings.Fields(rest)) == 2
		}
		if at[1] >= from && command != "" && (isExpected || isWellKnown) {
			b.WriteString(strings.TrimSuffix(text[from:at[1]], "$ ") + "`" + command + "`")
			from = at[1] + len(command)
			from += strings.Count(text[at[1]:from], `\_`)
		}
	}
	return b.String() + text[min(from, len(text)):]
}
