// Package secret finds credentials in text and hides them, with gitleaks'
// built-in rules. Nothing in the text or its repository can turn a rule off.
package secret

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/zricethezav/gitleaks/v8/detect"
	"github.com/zricethezav/gitleaks/v8/report"

	"github.com/handoff-gate/handoff/internal/regexp"
)

// A longer line is read in windows, which overlap by more than a token's length.
const (
	window  = 32 << 10
	overlap = 4 << 10
)

// Finding says where a secret is. It never holds the secret.
type Finding struct {
	Rule    string
	Line    int  // from 1
	Generic bool // it could also be harmless text
}

// A match is a secret's place in the text, in bytes.
type match struct {
	start, end int
	rule       string
	generic    bool
}

// Scan lists the secrets in text, in order. The path may be empty. Vendored
// code, lock files and images have no generic findings.
func Scan(path, text string) []Finding {
	var findings []Finding
	for finding := range ScanValues(path, text) {
		findings = append(findings, finding)
	}
	return findings
}

// ScanValues is Scan with each secret itself, in the parts that stay the same however it is quoted or indented.
func ScanValues(path, text string) iter.Seq2[Finding, []string] {
	return describe(path, text, find(path, text))
}

// ScanAndRedact is Scan and Redact with one search.
func ScanAndRedact(text string) (findings []Finding, redacted string) {
	matches := find("", text)
	for finding := range describe("", text, matches) {
		findings = append(findings, finding)
	}
	return findings, redact(text, matches, 0, len(text))
}

func describe(path, text string, matches []match) iter.Seq2[Finding, []string] {
	return func(yield func(Finding, []string) bool) {
		line := 1
		counted := 0
		for _, m := range matches {
			line += strings.Count(text[counted:m.start], "\n")
			counted = m.start
			if (m.generic && scanners().noisyPaths.PathAllowed(path)) || m.signsGitHubAddress(text) {
				continue
			}
			if !yield(Finding{Rule: m.rule, Line: line, Generic: m.generic}, m.parts(text)) {
				return
			}
		}
	}
}

var (
	lineEnd = regexp.MustCompile(`[\r\n\x00]`)
	keyLine = regexp.MustCompile(`[A-Za-z0-9+/]{40,}`)
)

func (m match) parts(text string) []string {
	value := text[m.start:m.end]
	if strings.HasPrefix(m.rule, "private-key") {
		return keyLine.FindAllString(strings.ReplaceAll(value, `\n`, "\n"), -1)
	}
	var parts []string
	for _, line := range lineEnd.Split(value, -1) {
		if line = strings.TrimSpace(line); line != "" {
			parts = append(parts, line)
		}
	}
	return parts
}

// Redact puts REDACTED in place of each secret. A secret of several lines keeps
// its line ends and indentation.
func Redact(text string) string { return redact(text, find("", text), 0, len(text)) }

// redact returns text[from:to] without the matches, which may reach outside it.
func redact(text string, matches []match, from, to int) string {
	var out strings.Builder
	done := from
	for _, m := range matches {
		start := max(m.start, from)
		end := min(m.end, to)
		if start >= end {
			continue
		}
		out.WriteString(text[done:start])
		for line := range strings.Lines(text[start:end]) {
			if content := strings.TrimSpace(line); content != "" {
				line = strings.Replace(line, content, "REDACTED", 1)
			}
			out.WriteString(line)
		}
		done = end
	}
	return out.String() + text[done:to]
}

// find returns sorted matches that do not overlap. Most rules see one line at a
// time, so that a keyword affects only its own line.
func find(path, text string) []match {
	s := scanners()
	var matches []match
	for _, d := range s.forText(text) {
		matches = append(matches, findIn(d.Detector, path, text, 0)...)
	}
	offset := 0
	for line := range strings.Lines(text) {
		to := 0
		for from := 0; to < len(line); from += window - overlap {
			to = min(from+window, len(line))
			for _, d := range s.forLine(line[from:to]) {
				matches = append(matches, findIn(d.Detector, path, line[from:to], offset+from)...)
			}
		}
		offset += len(line)
	}
	return join(matches)
}

func findIn(d *detect.Detector, path, text string, offset int) []match {
	var matches []match
	seen := map[[2]string]bool{}
	//nolint:staticcheck // Detect takes no other type in v8.
	for _, f := range d.Detect(detect.Fragment{Raw: text, FilePath: path}) {
		key := [2]string{f.RuleID, f.Secret}
		if f.Secret == "" || seen[key] || harmless(f) {
			continue
		}
		seen[key] = true
		matches = append(matches, locate(f, text, offset)...)
	}
	return matches
}

// locate finds each copy of the secret: gitleaks reports only the text around it.
func locate(f report.Finding, text string, offset int) []match {
	var matches []match
	generic := isGeneric(f)
	for {
		i := strings.Index(text, f.Secret)
		if i < 0 {
			return matches
		}
		end := i + len(f.Secret)
		matches = append(matches, match{offset + i, offset + end, f.RuleID, generic})
		text = text[end:]
		offset += end
	}
}

// join makes one match of those that overlap, named after a specific rule if any.
func join(matches []match) []match {
	slices.SortFunc(matches, func(a, b match) int {
		return cmp.Or(a.start-b.start, b.end-a.end, strings.Compare(a.rule, b.rule))
	})
	var joined []match
	for _, m := range matches {
		if len(joined) == 0 || joined[len(joined)-1].end <= m.start {
			joined = append(joined, m)
			continue
		}
		last := &joined[len(joined)-1]
		last.end = max(last.end, m.end)
		if last.generic && !m.generic {
			last.rule = m.rule
			last.generic = false
		}
	}
	return joined
}
