package takeover

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"strings"
	"unicode/utf8"
)

// pageSize is less than what an agent's shell tool shows of one command.
const pageSize = 20_000

// A pager receives the whole output, hashes all of it, and keeps one page.
// Removing secrets is slow, so pages are measured before it, and only the kept page is scanned.
type pager struct {
	from, to int // the wanted page
	at       int // bytes of output so far
	hash     hash.Hash
	kept     strings.Builder
}

func newPager(page int) *pager {
	return &pager{from: (page - 1) * pageSize, to: page * pageSize, hash: sha256.New()}
}

func (p *pager) pages() int  { return max((p.at+pageSize-1)/pageSize, 1) }
func (p *pager) sum() string { return hex.EncodeToString(p.hash.Sum(nil)) }

// addToHash makes the sum change with something that is not printed.
func (p *pager) addToHash(text string) { _, _ = io.WriteString(p.hash, text) }

// printf writes our own words. Any names in them must have passed oneLine.
func (p *pager) printf(format string, args ...any) { p.quote(fmt.Sprintf(format, args...), "") }

// quote writes our own heading, then data. Secrets are removed from the data
// as a whole, before it is split into pages.
func (p *pager) quote(heading, data string) {
	if heading != "" {
		heading += "\n"
	}
	p.addToHash(heading + "\x00")
	p.addToHash(data)
	size := len(heading) + len(data) + len("| ")*(strings.Count(data, "\n")+strings.Count(data, "\r")+1)
	if room := pageSize - p.at%pageSize; room < size && size < pageSize/4 {
		p.at += room // a short block moves to the next page as a whole
	}
	start := p.at
	p.at += size
	if p.at <= p.from || start >= p.to {
		return
	}
	if start >= p.from {
		p.kept.WriteString(heading)
	}
	if data == "" {
		return
	}
	data = sanitize(data)
	share := data[cutPoint(data, p.from-start, size):cutPoint(data, p.to-start, size)]
	for line := range strings.Lines(share) {
		p.kept.WriteString(strings.TrimSuffix("| "+strings.TrimSuffix(line, "\n"), " ") + "\n")
	}
}

// cutPoint finds the place that is part/whole of the way through text, at the start of a line if one is near.
func cutPoint(text string, part, whole int) int {
	if part >= whole {
		return len(text)
	}
	at := len(text) * max(part, 0) / whole
	near := max(at-1000, 0)
	if i := strings.LastIndexByte(text[near:at], '\n'); i >= 0 || near == 0 {
		return near + i + 1
	}
	if i := strings.LastIndexByte(text[near:at], ' '); i >= 0 {
		return near + i
	}
	for at > 0 && !utf8.RuneStart(text[at]) {
		at--
	}
	return at
}
