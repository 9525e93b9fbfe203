package secret

import (
	"strings"
	"unicode/utf8"

	"github.com/handoff-gate/handoff/internal/regexp"
)

const (
	base64Letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/="
	// keyHeader stands for that of a long key, once the stream has forgotten it.
	keyHeader = "-----BEGIN PRIVATE KEY-----\n"
)

// unfinishedCode matches the start of a control sequence, an operating system command or a short escape.
var unfinishedCode = regexp.MustCompile(`\x1b(?:\[[0-?]*[ -/]*|\][^\x07\x1b\n]*\x1b?|[ -/]*)\z`)

// ordinaryWord matches what base64 stays for only a few letters.
var ordinaryWord = regexp.MustCompile(`^(?:[A-Z]?[a-z0-9]*|[A-Z0-9]+)$`)

// A Stream is RedactLog for output that comes in pieces. The zero value is ready.
type Stream struct {
	// text starts with the end of what has been passed on, since that may name a secret that follows.
	text   string
	passed int
}

// Add returns what can be shown now. It holds back an end that may be the start of a secret,
// a character or a colour code.
func (s *Stream) Add(piece string) string {
	if piece == "" {
		return ""
	}
	s.text += piece
	text := s.text[:max(s.passed, wholeUpTo(s.text))]
	plain := withoutColours(text)
	_, keyEnd := findKeyParts(plain.text)
	end := len(text)
	if held := min(unfinishedSecret(plain.text), unfinishedKeyLine(plain.text, keyEnd)); held < len(plain.text) {
		end = max(s.passed, plain.source(held))
	}
	shown := s.pass(text, end)
	s.forget(keyEnd > 0)
	return shown
}

// End returns what was held back. Call it only if no output is missing, since half a secret is not recognised.
func (s *Stream) End() string { return s.pass(s.text, len(s.text)) }

func (s *Stream) pass(text string, end int) string {
	shown := redact(text, findInLog(text), s.passed, end)
	s.passed = end
	return shown
}

// forget drops what is too far back to matter.
func (s *Stream) forget(inKey bool) {
	if s.passed < 2*keyGap {
		return
	}
	s.text = s.text[s.passed-keyGap:]
	s.passed = keyGap
	if inKey && !keyMarker.MatchString(s.text) {
		s.text = keyHeader + s.text
		s.passed += len(keyHeader)
	}
}

// wholeUpTo leaves out an unfinished character or colour code.
func wholeUpTo(text string) int {
	from := max(0, len(text)-overlap)
	if code := unfinishedCode.FindStringIndex(text[from:]); code != nil {
		return from + code[0]
	}
	for i := max(0, len(text)-utf8.UTFMax); i < len(text); i++ {
		if !utf8.FullRuneInString(text[i:]) {
			return i
		}
	}
	return len(text)
}

// unfinishedKeyLine is where a line of the key that is open at keyEnd may have begun. It is len(text) if none has.
func unfinishedKeyLine(text string, keyEnd int) int {
	if keyEnd == 0 {
		return len(text)
	}
	start := len(strings.TrimRight(text, base64Letters))
	isOrdinary := len(text)-start <= longestWord && ordinaryWord.MatchString(text[start:])
	if start <= keyEnd || isNextLine(text[keyEnd:start]) || !isOrdinary {
		return start
	}
	return len(text)
}
