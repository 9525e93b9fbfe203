package comments

import (
	"errors"
	"strings"
	"testing"
)

func fenced(block string) string { return "```yaml handoff\n" + block + "\n```\n" }

func indented(prefix, text string) string {
	return prefix + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n"+prefix) + "\n"
}

func TestReadFindsTheAuthorsBlock(t *testing.T) {
	own, other := fenced("brief: own\nto: reviewer"), fenced("brief: other")
	for name, markdown := range map[string]string{
		"BOM and CRLF":        "\ufeff" + strings.ReplaceAll(own, "\n", "\r\n"),
		"tildes and JSON":     "~~~ json HandOff\n{\"brief\": \"own\"}\n~~~",
		"bare word":           "Done.\n```handoff\nbrief: own\n```",
		"unclosed":            "```handoff\nbrief: own",
		"details":             "<details><summary>Handoff</summary>\n\n" + own + "\n</details>",
		"details, no blank":   "<details>\n<summary>Handoff</summary>\n" + own + "</details>",
		"details, indented":   "<details>\n  <summary>Handoff</summary>\n" + indented("  ", own) + "</details>",
		"list item":           "1. Work\n   - Handoff:\n" + indented("     ", own),
		"after a quote":       indented("> ", other) + own,
		"after a comment":     "<!--\n" + other + "-->\n" + own,
		"after a marker":      "<!-- marker -->\n" + own + "<!-- end -->",
		"after an example":    "````md\n<!--\n" + other + "````\n" + own + "-->",
		"after an HTML quote": "<blockquote>\n\n" + other + "</blockquote>\n\n" + own,
		"after a prompt":      "<details>\n<summary>Original prompt</summary>\n\n" + other + "</details>\n\n" + own,
		"marks in code":       "Handles `<!--`.\n" + own + "And `-->`.",
	} {
		if h, err := Read(markdown); err != nil || h == nil || h.Brief != "own" || h.Form != FormBlock {
			t.Errorf("%s: got %+v, %v", name, h, err)
		}
	}
}

func TestReadIgnoresOtherWords(t *testing.T) {
	block := fenced("brief: other")
	for name, markdown := range map[string]string{
		"empty":               "",
		"quote":               indented("> ", block),
		"quote in details":    "<details>\n" + indented("> ", block) + "</details>",
		"quote in a list":     "- a\n" + indented("  > ", block),
		"comment":             "<!--\n\n" + block + "\n-->",
		"unclosed comment":    "<!--\n" + block,
		"comment in details":  "<details>\n<!--\n" + block + "-->\n</details>",
		"comment after text":  "Template: <!-- fill in\n" + block + "-->",
		"comment reopened":    "<!-- a --> <!--\n" + block + "-->",
		"longer fence":        "````\n" + block + "````",
		"fence in details":    "<details>\n~~~\n\n" + block + "~~~\n</details>",
		"indented code":       "Example:\n\n" + indented("    ", block),
		"pre":                 "<details><pre>\n" + block + "</pre></details>",
		"a file's name":       "```yaml .github/handoff.yml\nmode: report\n```",
		"a longer word":       "```handoffs\nbrief: x\n```",
		"deep lists":          strings.Repeat("- ", maxTextBytes/2),
		"deep quotes":         strings.Repeat(">", maxTextBytes),
		"many unclosed marks": strings.Repeat("a <!-- `\n\n", maxTextBytes/10),
	} {
		if h, err := Read(markdown); h != nil || err != nil {
			t.Errorf("%s: got %+v, %v", name, h, err)
		}
	}
}

func TestReadRefusesText(t *testing.T) {
	for want, markdown := range map[string]string{
		"line 5: two handoff blocks, on lines 1 and 5": fenced("brief: a") + "\n" + fenced("brief: b"),
		"line 1: the text is too large":                strings.Repeat("a", maxTextBytes+1),
		`line 6: unknown key "stats"`:                  "Hi\r\n\r\n- a\r\n" + indented("  ", fenced("brief: a\nstats: done")),
	} {
		var invalid *Error
		if _, err := Read(markdown); !errors.As(err, &invalid) || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(fenced(everyField))
	f.Add("<details>\n~~~handoff\n{\"verification\": [\"true\"]}\n~~~\n<!-- -->")
	f.Add("- a\n" + indented("  ", fenced("brief: |\n  a\nhistory: {date: 2026-01-02}")))
	f.Add("## Handoff\n## Side effects\n- pushed the branch\n")
	for _, text := range textsIn(f, "testdata/texts") {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, markdown string) {
		h, err := Read(markdown)
		var invalid *Error
		if err != nil && (h != nil || !errors.As(err, &invalid) || invalid.Line < 1) {
			t.Fatalf("got %+v, %v", h, err)
		}
		if h != nil && len(markdown) < 4096 {
			h.Form = FormBlock
			readsBack(t, h)
		}
	})
}
