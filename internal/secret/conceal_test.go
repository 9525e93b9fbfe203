package secret

import (
	"strings"
	"testing"
)

func TestConceal(t *testing.T) {
	t.Setenv("GH_TOKEN", "of-no-known-shape")
	t.Setenv("POSTGRES_PASSWORD", "postgres")
	for text, want := range map[string]string{
		"got of-no-known-shape.":              "got REDACTED.",
		"ghp_" + strings.Repeat("a", 36):      "REDACTED",
		"sk-proj-" + strings.Repeat("b1", 20): "REDACTED",
		"mysql://app:p@ss@db/x":               "mysql://app:REDACTED@db/x",
		"redis://:swordfish@localhost:6379":   "redis://:REDACTED@localhost:6379",
		"it is postgres":                      "it is REDACTED",
		"DB_PASSWORD=swordfish make":          "DB_PASSWORD=REDACTED make",
		`+  "password": "hunter2",`:           `+  "password": "REDACTED",`,
	} {
		if got := Conceal(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
	for _, text := range []string{"token = previous", "token = sha256sum(x)", "GH_TOKEN=$MY_TOKEN1 gh", "max_token: 100000", "http://localhost:8080/@me", "ssh://git@host:22/a"} {
		if got := Conceal(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
	const local = "PGPASSWORD=testing URL=postgres://app:app@localhost/x pytest "
	if got := ConcealCommand(local + "https://me:swordfish@example.com of-no-known-shape"); got != local+"https://me:REDACTED@example.com REDACTED" {
		t.Errorf("the command became %q", got)
	}
}
