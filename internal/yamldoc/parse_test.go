package yamldoc

import (
	"fmt"
	"strings"
	"testing"
)

func show(n *Node) string {
	var parts []string
	for _, child := range n.Children {
		if n.Kind == Mapping {
			parts = append(parts, child.Key+"="+show(child))
		} else {
			parts = append(parts, show(child))
		}
	}
	switch n.Kind {
	case List:
		return "[" + strings.Join(parts, "|") + "]"
	case Mapping:
		return "{" + strings.Join(parts, "|") + "}"
	case Null:
		return "<null>"
	}
	return n.Text
}

func TestParse(t *testing.T) {
	for source, want := range map[string]string{
		"":                                    "<null>",
		"# only a comment\n---\n":             "<null>",
		"a: [0123456, 1e10123, 0x1F, 1_000]":  "{a=[0123456|1e10123|0x1F|1_000]}",
		"a: [True, .inf, 1.10, 'null', ~]":    "{a=[True|.inf|1.10|null|<null>]}",
		"\ufeffa: 1  \r\nb:\t\r\n  - x \r\n":  "{a=1|b=[x]}",
		"\xff\xfea\x00:\x00 \x001\x00":        "{a=1}",
		"\t---\n\ta: 1\n# c\n\tb: 2\n":        "{a=1|b=2}",
		"  a: |\n    x  \n      y\n  b: 2":    "{a=x\n  y|b=2}",
		"a: |\n  x\n  \ty\n":                  "{a=x\n\ty}",
		"a: >-\n  x\n  y\n...\n":              "{a=x y}",
		"a:\n-\tok  \tpkg\t# c":               "{a=[ok  \tpkg]}",
		"a:\tb":                               "{a=b}",
		"a: \"x\ty\"\nb: 1":                   "{a=x\ty|b=1}",
		"a: [edit:pay/**, https://x.test/a]":  "{a=[edit:pay/**|https://x.test/a]}",
		"a: {u: https://x.test/a, r: a:b c}":  "{a={u=https://x.test/a|r=a:b c}}",
		"a: {r: npm run test:unit, b: Why?}":  "{a={r=npm run test:unit|b=Why?}}",
		"a: x && y > z *.go !w << v ? u":      "{a=x && y > z *.go !w << v ? u}",
		"a: {r: npm test -- -x - y}":          "{a={r=npm test -- -x - y}}",
		"a:\n- x\n-\nb:\nc: 1":                "{a=[x]|b=<null>|c=1}",
		"a:\n  -\n  - x\nb: 1":                "{a=[x]|b=1}",
		"{\n\t\"a\":1,\n\t\"b\":[true,null]}": "{a=1|b=[true|<null>]}",
		`{"a":"\ud83d\ude00\/\u003c\"\\"}`:    "{a=😀/<\"\\}",
	} {
		got, fault := Parse([]byte(source))
		if fault != nil {
			t.Errorf("%q: %v", source, fault)
		} else if show(got) != want {
			t.Errorf("%q = %q, want %q", source, show(got), want)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	const secret = "s3cr3tT0k3n"
	var nested, wide string
	for i := range 21 {
		nested += strings.Repeat(" ", i) + "a:\n"
	}
	for i := range 8193 {
		wide += fmt.Sprintf("k%x:\n", i)
	}
	for _, c := range []struct{ source, want string }{
		{"a: 1\nb: &" + secret + " 2", "line 2: YAML anchors"},
		{"a: [*" + secret + "]", "line 1: YAML anchors"},
		{"a:\n  <<: {b: 1}", "line 2: YAML merge"},
		{"a: ! grep " + secret, "line 1: YAML tags"},
		{"a: 1\nb: 2\n'a': 3", `line 3: duplicate key "a"`},
		{"{" + secret + ": 1, " + secret + ": 2}", "line 1: duplicate key,"},
		{"a: 1\n---\nb: 2", "line 3: a second"},
		{"a:\n\t- " + secret, "line 2: indented with a tab"},
		{"a:\n\tb: " + secret, "line 2: indented with a tab"},
		{"a:\n  b: 1\n  \tc: 2", "line 3: indented with a tab"},
		{"a: 1\nb: \"" + secret, "line 2: not valid"},
		{"a: |" + secret, "line 1: not valid"},
		{"a: 1\nb: c: " + secret, "line 2: not valid"},
		{"a: |\n  x\n\n  y\nb: \"p\n  q\"\n\nc: [", "line 8: not valid"},
		{"a: 1\nb: \xff", "line 2: not UTF-8"},
		{"a: \x00", "line 1: holds a NUL"},
		{nested, "line 21: nested"},
		{strings.Repeat("[", 60000), "nested"},
		{strings.Repeat("- ", 30000), "nested"},
		{"[" + strings.Repeat("a,", 30000) + "]", "more than 8192"},
		{"a: " + strings.Repeat("<", 60000), "more than 1024"},
		{wide, "more than 8192"},
		{strings.Repeat("k", 300) + ": 1", "a key is longer"},
		{strings.Repeat("#", maxBytes+1), "64 KiB"},
	} {
		_, fault := Parse([]byte(c.source))
		if fault == nil || !strings.Contains(fault.Error(), c.want) || strings.Contains(fault.Error(), secret) {
			t.Errorf("%.60q: got %v, want %q and no value", c.source, fault, c.want)
		}
	}
}

func TestParseAtTheLimits(t *testing.T) {
	for _, source := range []string{
		strings.Repeat("[", maxDepth) + "a" + strings.Repeat("]", maxDepth),
		"a: " + strings.Repeat("x", maxBytes-3),
	} {
		if _, fault := Parse([]byte(source)); fault != nil {
			t.Errorf("%.40q: %v", source, fault)
		}
	}
}
