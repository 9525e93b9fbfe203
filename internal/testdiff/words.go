package testdiff

import (
	"path"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/syntax"
)

// The words that test libraries have in common.
var (
	assertionWord = regexp.MustCompile(`^(?i:assert\w*|debug_assert\w*|expect|should\w*|verify\w*|raises|warns|throws|` +
		`rejects|(deep|strict|not)*_?equals?|same|(check|must|require|ensure)_?(equal|eq|same|match)\w*|check)$|^EXPECT_`)
	comparesTwo = regexp.MustCompile(`^(?i:(assert_?)?(deep|strict|not)*_?equal|throws|rejects|match)$`)
	checksOne   = regexp.MustCompile(`^(?i:ok|notOk|assert(_?(true|false))?)$`)
	// switchesOff can keep an assertion from running, or from failing its test.
	switchesOff = regexp.MustCompile(`^(return|try|catch|except|rescue|recover|finally|continue|break|goto|_?[eE]xit|` +
		`(?i:skip\w*|xfail|suppress|todo|pending|ignore|disabled\w*|assume\w*)|x(it|test|describe)|only|fails|failing|` +
		`no_run|compile_fail|should_panic|catch_unwind|expectedFailure|runIf)$`)
	// replacesCode puts something else in the place of the code under test.
	replacesCode    = regexp.MustCompile(`^(?i:setattr|setitem|(do)?mock\w*|patch|spyOn|stub\w*|defineProperty|modules)$`)
	wantedName      = regexp.MustCompile(`(?i)^"?(want|expect|exp(\b|_)|golden)|expected`)
	tableName       = regexp.MustCompile(`(?i)cases|tests|table|examples|parametrize|^each$`)
	definesEquality = regexp.MustCompile(`^(eq|partial_cmp)$`)
	mentionsTest    = regexp.MustCompile(`^test$`)
	word            = regexp.MustCompile(`[\pL_][\pL\pN_]*`)

	hooks = ecosystem.Names(lang.TestHooks, "")
)

const (
	testHandles = "t b f tb tt self this"
	// failCalls end a test, and logCalls only print, announce or allow time. What either is given is a message.
	failCalls = "Error Errorf Fatal Fatalf Fail FailNow fail"
	logCalls  = "Log Logf Helper Parallel print println Println Printf log puts plan timeout setTimeout"
	// titledCalls take a title first, and titleKeys hold one in a table's row.
	titledCalls = "Run subTest test it describe context suite specify"
	titleKeys   = "name desc description title id"
	control     = "if else elif for while with switch select case default match loop do unless"
	declaring   = "const let var val final mut"
	defining    = "def func function fn fun"
	typeWords   = "class struct interface enum trait impl module mod object type"
	modifiers   = "pub public private protected static readonly export default async abstract override final declare"
)

type wordSet map[string]bool

// wordsOf lists the names in some items.
func wordsOf(items ...syntax.Item) wordSet {
	words := wordSet{}
	for _, item := range items {
		for n := range item.Tokens() {
			if n.Kind == syntax.Word {
				words[n.Text] = true
			}
		}
	}
	return words
}

func hasWord(item syntax.Item, pattern *regexp.Regexp) bool {
	return item.Has(func(n syntax.Node) bool { return isWord(n, pattern) })
}

func isLiteral(n syntax.Node) bool {
	return n.Kind == syntax.Number || n.Kind == syntax.String || n.Is("true false True False nil null None")
}

func isWord(n syntax.Node, pattern *regexp.Regexp) bool {
	return n.Kind == syntax.Word && pattern.MatchString(n.Text)
}

// isHook reports whether a unit runs without a test calling it. That shows in its heading or its decorators.
func isHook(item syntax.Item) bool {
	isHookWord := func(n syntax.Node) bool {
		return n.Kind == syntax.Word && slices.ContainsFunc(hooks, func(glob string) bool {
			matches, _ := path.Match(glob, n.Text)
			return matches
		})
	}
	return slices.ContainsFunc(item, isHookWord) || (isDecorated(item) && item[:1].Has(isHookWord))
}

// callsOnHandle reports whether the node at i is a method of the runner's handle, as in t.Fatal.
func callsOnHandle(item syntax.Item, i int) bool {
	return item.At(i-1).Is(".") && item.At(i-2).Is(testHandles) && item.At(i+1).IsCall()
}

func fails(statement syntax.Item) bool {
	i := statement.Index(failCalls)
	return callsOnHandle(statement, i) || statement.At(0).Is("raise throw panic fail")
}

func onlyLogs(statement syntax.Item) bool {
	i := statement.Index(logCalls)
	isOneCall := i >= 0 && i <= 2 && len(statement) <= i+3
	return isOneCall && assignmentIn(statement) < 0 && len(statementsIn(statement)) == 0
}

// isEntryPoint reports whether a statement runs only if its file is the program.
func isEntryPoint(statement syntax.Item) bool { return statement.At(1).Is("__name__") }

// isOutput reports whether a statement is the comment that says what an example prints.
func isOutput(statement syntax.Item) bool {
	return statement[0].Kind == syntax.String && strings.HasPrefix(statement[0].Text, "/")
}

// asserts reports whether a statement is an assertion, or the condition of a failure.
func asserts(statement syntax.Item) bool {
	if statement.At(0).Is(defining) || isDecorated(statement) {
		return false
	}
	for i, n := range statement {
		isLibrary := n.Is("require is") && i == 0 && statement.At(1).Is(".")
		isHandles := i == 2 && callsOnHandle(statement, i) && statement[0].Is("t") && isLower(n.Text) && !n.Is(titledCalls)
		guardsFailure := n.Kind == syntax.Block && statement[0].Is(control) && slices.ContainsFunc(n.Items, fails)
		// In x.expect("why"), the text is a message.
		unwraps := n.Is("expect") && statement.At(i-1).Is(".") && isOneString(statement.At(i+1))
		if (isWord(n, assertionWord) && !unwraps) || isLibrary || isHandles || guardsFailure {
			return true
		}
	}
	return fails(statement)
}

func isOneString(list syntax.Node) bool {
	return len(list.Items) == 1 && len(list.Items[0]) == 1 && list.Items[0][0].Kind == syntax.String
}

func isLower(name string) bool { return name[:1] != strings.ToUpper(name[:1]) }

// holdsAssertion also looks into a statement's blocks.
func holdsAssertion(statement syntax.Item) bool {
	for inner := range statement.All() {
		if asserts(inner) {
			return true
		}
	}
	return false
}
