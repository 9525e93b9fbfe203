// Package regexp stands in for the standard one, and compiles a pattern when it is first used.
// The program has hundreds of them, and a hook starts it before each of an agent's steps.
// A pattern that is used much also gets an automaton, which gives the same answers many times faster.
package regexp

import (
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// A Regexp has those methods of the standard one that we use.
type Regexp struct {
	pattern  string
	compiled func() *regexp.Regexp

	bytesRead atomic.Int64
	automaton atomic.Pointer[automaton]
}

// MustCompile is for a pattern that is known to be valid. Under test it compiles at once, to find one that is not.
func MustCompile(pattern string) *Regexp {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
	if testing.Testing() {
		compiled()
	}
	return &Regexp{pattern: pattern, compiled: compiled}
}

// QuoteMeta escapes the characters that have a meaning in a pattern.
func QuoteMeta(s string) string { return regexp.QuoteMeta(s) }

func (r *Regexp) String() string { return r.pattern }

func (r *Regexp) Match(b []byte) bool { return r.MatchString(string(b)) }

func (r *Regexp) MatchString(s string) bool {
	if found, _ := r.automatonFor(s).search(s, 0); found != unknown {
		return found == present
	}
	return r.compiled().MatchString(s)
}

func (r *Regexp) Find(b []byte) []byte { return r.compiled().Find(b) }

func (r *Regexp) FindSubmatch(b []byte) [][]byte { return r.compiled().FindSubmatch(b) }

func (r *Regexp) FindAll(b []byte, n int) [][]byte { return r.compiled().FindAll(b, n) }

func (r *Regexp) FindAllIndex(b []byte, n int) [][]int { return r.compiled().FindAllIndex(b, n) }

func (r *Regexp) FindAllSubmatch(b []byte, n int) [][][]byte {
	return r.compiled().FindAllSubmatch(b, n)
}

func (r *Regexp) FindAllSubmatchIndex(b []byte, n int) [][]int {
	return r.compiled().FindAllSubmatchIndex(b, n)
}

func (r *Regexp) FindString(s string) string {
	if at := r.FindStringIndex(s); at != nil {
		return s[at[0]:at[1]]
	}
	return ""
}

func (r *Regexp) FindStringIndex(s string) []int {
	if places := r.FindAllStringIndex(s, 1); places != nil {
		return places[0]
	}
	return nil
}

func (r *Regexp) FindStringSubmatch(s string) []string {
	if r.RulesOut(s) {
		return nil
	}
	return r.compiled().FindStringSubmatch(s)
}

func (r *Regexp) FindStringSubmatchIndex(s string) []int {
	if r.RulesOut(s) {
		return nil
	}
	return r.compiled().FindStringSubmatchIndex(s)
}

func (r *Regexp) FindAllString(s string, n int) []string {
	var all []string
	for _, at := range r.FindAllStringIndex(s, n) {
		all = append(all, s[at[0]:at[1]])
	}
	return all
}

func (r *Regexp) FindAllStringIndex(s string, n int) [][]int {
	if places, ok := r.automatonFor(s).findAll(s, n); ok {
		return places
	}
	return r.compiled().FindAllStringIndex(s, n)
}

func (r *Regexp) FindAllStringSubmatch(s string, n int) [][]string {
	if r.RulesOut(s) {
		return nil
	}
	return r.compiled().FindAllStringSubmatch(s, n)
}

func (r *Regexp) FindAllStringSubmatchIndex(s string, n int) [][]int {
	if r.RulesOut(s) {
		return nil
	}
	return r.compiled().FindAllStringSubmatchIndex(s, n)
}

func (r *Regexp) ReplaceAll(src, repl []byte) []byte { return r.compiled().ReplaceAll(src, repl) }

func (r *Regexp) ReplaceAllString(src, repl string) string {
	switch {
	case !strings.Contains(repl, "$"):
		return r.ReplaceAllLiteralString(src, repl)
	case r.RulesOut(src):
		return src
	}
	return r.compiled().ReplaceAllString(src, repl)
}

func (r *Regexp) ReplaceAllLiteralString(src, repl string) string {
	return r.ReplaceAllStringFunc(src, func(string) string { return repl })
}

func (r *Regexp) ReplaceAllStringFunc(src string, repl func(string) string) string {
	places, ok := r.automatonFor(src).findAll(src, -1)
	if !ok {
		return r.compiled().ReplaceAllStringFunc(src, repl)
	}
	if places == nil {
		return src
	}
	var replaced strings.Builder
	replaced.Grow(len(src))
	from := 0
	for _, at := range places {
		replaced.WriteString(src[from:at[0]])
		replaced.WriteString(repl(src[at[0]:at[1]]))
		from = at[1]
	}
	replaced.WriteString(src[from:])
	return replaced.String()
}

func (r *Regexp) Split(s string, n int) []string {
	if n != 0 && r.RulesOut(s) {
		return []string{s}
	}
	return r.compiled().Split(s, n)
}

func (r *Regexp) NumSubexp() int { return r.compiled().NumSubexp() }

func (r *Regexp) SubexpIndex(name string) int { return r.compiled().SubexpIndex(name) }

// RulesOut is a quick test before a slow search. If it reports true, there is no match.
func (r *Regexp) RulesOut(s string) bool {
	found, _ := r.automatonFor(s).search(s, 0)
	return found == absent
}
