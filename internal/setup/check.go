package setup

import (
	"path"
	"slices"
	"strings"
)

// A Check is a command that will run after setup.
type Check struct {
	Dir, Script string
	// Calls are its simple commands, word by word.
	Calls [][]string
}

// A language is a set of ecosystems.
type language int

const (
	golang language = 1 << iota
	node
	python
	rust
	anyLanguage = golang | node | python | rust
)

// languages are those that the check may use. A program that we do not know may use any.
func (c Check) languages() (used language) {
	if len(c.Calls) == 0 {
		return anyLanguage
	}
	for _, call := range c.Calls {
		switch program := path.Base(call[0]); {
		case oneOf(program, "go gofmt golangci-lint staticcheck gotestsum"):
			used |= golang
		case oneOf(program, "node npm npx pnpm yarn tsc jest vitest mocha eslint prettier"):
			used |= node
		case strings.HasPrefix(program, "python") || oneOf(program, "pip pip3 uv poetry "+pythonTools):
			used |= python
		case program == "cargo":
			used |= rust
		case !oneOf(program, "true false : exit cd echo printf test [ grep cat ls head tail wc sort diff cmp tee git sleep export set mkdir rm touch"):
			return anyLanguage
		}
	}
	return used
}

// enters reports whether the check runs in dir or below, or names it.
func (c Check) enters(dir string) bool {
	return within(c.Dir, dir) || slices.ContainsFunc(strings.FieldsFunc(c.Script, func(r rune) bool {
		return strings.ContainsRune(" \t\n;&|()'\"=", r)
	}), func(word string) bool { return within(path.Join(c.Dir, word), dir) })
}

// calls reports whether the check runs a program. Wrappers such as `uv run` are not among its Calls.
func (c Check) calls(program string) bool {
	return slices.Contains(strings.FieldsFunc(c.Script, func(r rune) bool { return strings.ContainsRune(" \t\n;&|()", r) }), program)
}

func oneOf(word, words string) bool { return slices.Contains(strings.Fields(words), word) }
