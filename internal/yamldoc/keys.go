package yamldoc

import (
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml/token"

	"github.com/handoff-gate/handoff/internal/regexp"
)

// A longer name may be a passphrase. A key can have several names, as a path or a sentence does.
const (
	maxQuotedName = 25
	maxQuotedKey  = 60
)

// plainWord is a word as people write it: test, CI, changedFiles, sha256 or e2e. A random string is none.
var plainWord = regexp.MustCompile(
	`^(?:[A-Za-z][a-z]{0,23}(?:[A-Z][a-z]{1,11}){0,2}|[A-Z]{2,12}|[a-z][0-9]{1,2}[a-z])?[0-9]{0,3}$`)

// quoteKey quotes a key only if it is made of plain words: stray text before a colon may be a secret.
func quoteKey(key string) string {
	names := splitAt(key, " ./")
	words := splitAt(key, " ./_-")
	isLong := func(name string) bool { return len(name) > maxQuotedName }
	isOdd := func(word string) bool { return !plainWord.MatchString(word) }
	tooLong := len(key) > maxQuotedKey || slices.ContainsFunc(names, isLong)
	if len(words) == 0 || tooLong || slices.ContainsFunc(words, isOdd) {
		return ""
	}
	return " " + strconv.Quote(key)
}

func splitAt(text, separators string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(separators, r) })
}

// Name is what an error calls the value: its key in quotes, unless that could be a secret.
func (n *Node) Name() string {
	if n.Key == "" {
		return "the document"
	}
	if name := quoteKey(n.Key); name != "" {
		return name[1:]
	}
	return "this value"
}

// A place is where a token stands in a document that could not be parsed.
type place struct {
	keys     []openKey // the keys above it, outermost first
	brackets int       // how many of [ and { are open
	// beforeComma is the key of the unquoted text that the last comma ended, while those brackets are open.
	beforeComma string
}

type openKey struct {
	*token.Token
	brackets int
}

// faultAt reports a mistake in the syntax, and names the key whose value holds the token.
func faultAt(tokens token.Tokens, at *token.Token, cause string) *Error {
	var p place
	for _, t := range tokens {
		sameLine := t.Position.Line == at.Position.Line
		if t.Position.Line > at.Position.Line || (sameLine && t.Position.Column > at.Position.Column) {
			break
		}
		p.enter(t)
	}
	if p.beforeComma != "" {
		cause += "; an unquoted comma may have split the value of" + quoteKey(p.beforeComma)
		return &Error{at.Position.Line, cause}
	}
	if p.brackets > 0 && strings.HasSuffix(cause, "must be specified") {
		cause += "; close each bracket, and quote a value that has a bracket or a comma"
	}
	if key := p.key(); key != "" {
		cause += " (at the key" + quoteKey(key) + ")"
	}
	return &Error{at.Position.Line, cause}
}

func (p *place) enter(t *token.Token) {
	closeKeys := func(isClosed func(openKey) bool) { p.keys = slices.DeleteFunc(p.keys, isClosed) }
	inBrackets := func(k openKey) bool { return k.brackets >= p.brackets }
	switch {
	case t.Type == token.SequenceStartType || t.Type == token.MappingStartType:
		p.brackets++
	case p.brackets > 0 && (t.Type == token.SequenceEndType || t.Type == token.MappingEndType):
		closeKeys(inBrackets)
		p.brackets--
		p.beforeComma = ""
	case p.brackets > 0 && t.Type == token.CollectEntryType:
		if t.PreviousType() == token.StringType {
			p.beforeComma = p.key()
		}
		closeKeys(inBrackets)
	case isKey(t):
		// In `a: b: c`, b is part of a's value.
		hasKey := func(k openKey) bool { return k.brackets == p.brackets && k.Position.Line == t.Position.Line }
		if !slices.ContainsFunc(p.keys, hasKey) {
			closeKeys(func(k openKey) bool { return inBrackets(k) && k.Position.Column >= t.Position.Column })
			p.keys = append(p.keys, openKey{t, p.brackets})
			p.beforeComma = ""
		}
	case p.brackets == 0 && t.Type == token.SequenceEntryType:
		closeKeys(func(k openKey) bool { return k.Position.Column > t.Position.Column })
	}
}

// isKey reports whether a colon and a space follow. The lexer also splits a value such as edit:{a,b} at its colon.
func isKey(t *token.Token) bool {
	if t.NextType() != token.MappingValueType {
		return false
	}
	colon, value := t.Next, t.Next.Next
	touches := value != nil && value.Position.Line == colon.Position.Line &&
		value.Position.Column == colon.Position.Column+1
	return !touches || t.Type == token.DoubleQuoteType
}

// key is the nearest key that an error may quote.
func (p *place) key() string {
	for _, k := range slices.Backward(p.keys) {
		if quoteKey(k.Value) != "" {
			return k.Value
		}
	}
	return ""
}
