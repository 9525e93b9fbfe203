package takeover

import (
	"fmt"
	"strings"
	"testing"
)

// paged gives all the pages of what write prints.
func paged(write func(*pager)) (pages []string) {
	for n, last := 1, 1; n <= last; n++ {
		p := newPager(n)
		write(p)
		pages, last = append(pages, p.kept.String()), p.pages()
	}
	return pages
}

func TestPagesLoseAndRepeatNothing(t *testing.T) {
	var want strings.Builder
	var blocks []string
	for _, lines := range []int{3, 5000, 1, 300, 300, 300, 300, 9000} {
		var block strings.Builder
		for i := range lines {
			fmt.Fprintf(&block, "é line %d\n", i)
		}
		blocks = append(blocks, block.String())
		want.WriteString("head\n" + strings.ReplaceAll(block.String(), "é", "| é"))
	}
	pages := paged(func(p *pager) {
		for _, block := range blocks {
			p.quote("head", block)
		}
	})
	if strings.Join(pages, "") != want.String() || len(pages) < 10 {
		t.Errorf("%d pages do not add up to the text", len(pages))
	}
	for i, page := range pages {
		if len(page) > pageSize*11/10 {
			t.Errorf("page %d has %d bytes", i+1, len(page))
		}
	}
}

func TestNoCutShowsPartOfASecret(t *testing.T) {
	token := "ghp_" + "Zq8LmN3vB7xK2pR9tW4yH6jD1sF5gC0aE8uQ"
	for pad := pageSize - 44; pad < pageSize; pad += 7 {
		text := strings.Repeat(".", pad) + token + strings.Repeat(".", 100)
		got := strings.Join(paged(func(p *pager) { p.quote("", text) }), "") + excerpt(text, pageSize)
		if strings.Contains(got, token[:6]) || strings.Contains(got, token[34:]) {
			t.Errorf("pad %d: a part of the token shows", pad)
		}
	}
	if got := sanitize(token[:9] + "\x1b[1m" + token[9:] + "\n+" + strings.Repeat("aB3/", 16)); got != "REDACTED\n+REDACTED" {
		t.Errorf("got %q", got)
	}
}

func TestDataStaysMarked(t *testing.T) {
	got := paged(func(p *pager) { p.quote("", "a\r## Git\x1b]0;x\a\u202e\r\n\x1b[31mred\xff") })[0]
	if want := "| a\n| ## Git\ufffd]0;x\ufffd\ufffd\n| red\ufffd\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
