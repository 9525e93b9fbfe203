package logtext

import "testing"

func TestNewComplaint(t *testing.T) {
	const old = "a.js:3:1 error no-var\n1 problem (1 error)\nmake: *** [Makefile:2: lint] Error 1\n"
	const makeFails = "make: *** [Makefile:2: test] Error 1\n"
	for _, c := range [][3]string{
		{old, "a.js:9:1 error no-var\n1 problem (1 error)\nmake: *** [Makefile:7: lint] Error 1\n", ""},
		{old, "checking b.js\n" + old, ""},
		{old, "b.js:1:1 error no-eval\n" + old, "b.js:1:1 error no-eval"},
		{old, "a.js:1:1 error no-var\n" + old, "a.js:3:1 error no-var"},
		{"x.js:1:1 error semi\n" + old, old, ""},
		{"docs stale\n", "rate differs\n", "rate differs"},
		{"docs stale\n" + makeFails, "rate differs\n" + makeFails, "rate differs"},
		{"docs stale\n", "ok new test\ndocs stale\n", ""},
	} {
		if got := NewComplaint(c[0], c[1]); got != c[2] {
			t.Errorf("after %q, %q has the new complaint %q", c[0], c[1], got)
		}
	}
}

func TestMissingEnd(t *testing.T) {
	const whole = "ok add\nok sub\nall 2 passed in 3ms\n"
	for _, c := range [][3]string{
		{whole, "ok add\n", "all 2 passed in 3ms"},
		{whole, "", "all 2 passed in 3ms"},
		{whole, "ok add\nok sub\nall 3 passed in 9ms\n", ""},
		{whole, "ok add\nall 1 passed\n", ""},
		{"ok add\nwarning: old call\n", "ok add\n", ""},
	} {
		if got := MissingEnd(c[0], c[1]); got != c[2] {
			t.Errorf("beside %q, %q lacks %q", c[0], c[1], got)
		}
	}
}
