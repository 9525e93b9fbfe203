package lang

import (
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/regexp"
)

// A Kind is a set of things that a check can show.
type Kind int

// The kinds.
const (
	Test Kind = 1 << iota
	Lint
	Build
	Types
)

var kindNames = []string{"test", "lint", "build", "types"}

// Names lists the kinds in the set.
func (k Kind) Names() (names []string) {
	for i, name := range kindNames {
		if k&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return names
}

// KindNamed is the opposite of Names.
func KindNamed(names ...string) (kind Kind) {
	for i, name := range kindNames {
		if slices.Contains(names, name) {
			kind |= 1 << i
		}
	}
	return kind
}

// An Invocation is a simple command, taken apart.
type Invocation struct {
	Program string
	// Operands are the arguments that are neither options nor their values.
	Operands []string
	// Line is the whole command.
	Line string
}

var (
	nameWord    = regexp.MustCompile(`[A-Z]?[a-z\d]+`)
	supportWord = regexp.MustCompile(
		`(?i)(^|[^a-z])(clean(up)?|setup|teardown|install|deps|up|down|stop|start|seed|reset|fix|add)([^a-z]|$)`)
)

// IsSupportTask reports whether a task or script only supports the checks, like `test-db-down`.
func IsSupportTask(name string) bool { return supportWord.MatchString(name) }

// KindOfName tells what a task or script checks, going by its name.
func KindOfName(name string) Kind {
	if IsSupportTask(name) {
		return 0
	}
	var kind Kind
	words := nameWord.FindAllString(strings.TrimSuffix(name, ".sh"), -1)
	for _, word := range words {
		switch strings.ToLower(word) {
		case "test", "tests", "runtests", "spec", "e2e", "unit", "coverage":
			kind |= Test
		case "lint", "vet", "clippy":
			kind |= Lint
		case "fmt", "format":
			if slices.Contains(words, "check") {
				kind |= Lint
			}
		case "build", "compile":
			kind |= Build
		case "typecheck", "type", "types":
			kind |= Types
		case "check", "ci", "verify":
			if len(words) == 1 {
				kind |= Test | Lint | Build | Types
			}
		}
	}
	return kind
}
