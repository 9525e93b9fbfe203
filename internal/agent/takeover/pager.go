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

// A pager is given the whole output, hashes all of it, and keeps one page.
// Pages are measured before secrets are removed, so that only one needs that slow work.
type pager struct {
	from, to int // the wanted page
	at       int
	hash     hash.Hash
	kept     strings.Builder
}

func newPager(page int) *pager {
	return &pager{from: (page - 1) * pageSize, to: page * pageSize, hash: sha256.New()}
}

func (p *pager) pages() int  { return max((p.at+pageSize-1)/pageSize, 1) }
func (p *pager) sum() string { return hex.EncodeToString(p.hash.Sum(nil)) }

// depend makes the sum change with something that is not printed.
func (p *pager) depend(text string) { _, _ = io.WriteString(p.hash, text) }

// say writes our own words. Any names in them must have passed oneLine.
func (p *pager) say(format string, args ...any) { p.quote(fmt.Sprintf(format, args...), "") }

// quote writes our own heading, then data. Secrets are removed from the data
// as a whole, before it is shared out among pages.
func (p *pager) quote(head, data string) {
	if head != "" {
		head += "\n"
	}
	p.depend(head + "\x00")
	p.depend(data)
	size := len(head) + len(data) + len("| ")*(strings.Count(data, "\n")+strings.Count(data, "\r")+1)
	if room := pageSize - p.at%pageSize; room < size && size < pageSize/4 {
		p.at += room
	}
	start := p.at
	if p.at += size; p.at <= p.from || start >= p.to {
		return
	}
	if start >= p.from {
		p.kept.WriteString(head)
	}
	if data == "" {
		return
	}
	data = safe(data)
	share := data[boundary(data, p.from-start, size):boundary(data, p.to-start, size)]
	for line := range strings.Lines(share) {
		p.kept.WriteString(strings.TrimSuffix("| "+strings.TrimSuffix(line, "\n"), " ") + "\n")
	}
}

// boundary finds the place that is part/whole of the way through text, at the start of a line if one is near.
func boundary(text string, part, whole int) int {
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
