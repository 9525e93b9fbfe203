package secret

import (
	"encoding/pem"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"
)

// stream returns what is shown of a text that arrives in pieces of one size and never ends.
func stream(t *testing.T, text string, size int) (shown string) {
	t.Helper()
	var s Stream
	for at := 0; at < len(text); at += size {
		piece := s.Add(text[at:min(len(text), at+size)])
		if !utf8.ValidString(piece) || unfinishedCode.MatchString(piece) {
			t.Errorf("a piece is not whole: %q", piece)
		}
		shown += piece
	}
	return shown
}

func TestStreamShowsUnfinishedLines(t *testing.T) {
	const begin = "-----BEGIN"
	for _, text := range []string{
		"...", strings.Repeat(".", 200), "tests/test_api.py ..F..x.", "Continue? [y/N] ", "Downloading", "working...",
		"Password: ", "auth tests: .....", "api tests: running ", "progress-marker-7f3a9c2b", "step 1 of 3", "42%",
		"日本語😀", "\x1b[32m.\x1b[0m\x1b]8;;https://x.test\x07.", "waiting_for_the_database", "curl -s localhost is slow",
		begin, begin + " CERTIFICATE-----\nlater", begin + " RSA PRIVATE KEY-----\nafter the key\nworking",
		begin + " RSA PRIVATE KEY-----\n...",
	} {
		for _, size := range []int{1, len(text)} {
			if shown := stream(t, text, size); shown != text {
				t.Errorf("%q shows as %q", text, shown)
			}
		}
	}
}

func TestStreamHidesASecretThatComesInPieces(t *testing.T) {
	const random = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
	// Up to three letters of a token's fixed start may show, since ordinary words end in them too.
	for text, want := range map[string]string{
		"use ghp_" + random + " now":                                   "use ghpREDACTED now",
		"\x1b[1mnpm_\x1b[0m" + random + " now":                         "\x1b[1mnpmREDACTED now",
		"id AKIA" + "Q3EGRZ7XK4TLM2WB now":                             "id AKIREDACTED now",
		"sk-" + random[:20] + "T3BlbkFJ" + random[16:] + " now":        "skREDACTED now",
		"password = '" + random + "' now":                              "password = 'REDACTED' now",
		"curl x \\\n -H 'Authorization: Bearer " + random + "' now":    "curl x \\\n -H 'Authorization: Bearer REDACTED' now",
		"curl -u admin:" + random + " now":                             "curl -u REDACTED now",
		strings.Repeat("-", 3*keyGap) + " token: " + random + " again": strings.Repeat("-", 3*keyGap) + " token: REDACTED again",
	} {
		if shown := stream(t, text, 1+len(text)/500*20); shown != want {
			t.Errorf("got %.200q, want %.200q", shown, want)
		}
	}
}

func TestNoLineOfAKeyIsShown(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	newKey := func(size int) string {
		body := make([]byte, size)
		_, _ = random.Read(body)
		return string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: body, Headers: map[string]string{"Proc-Type": "4,ENCRYPTED"}}))
	}
	short, long := newKey(106), newKey(12_010)
	for name, c := range map[string]struct {
		key, text string
		size      int
	}{
		"whole":      {short, short, 1},
		"unfinished": {short, short[:strings.Index(short, "-----END")], 1},
		"prefixed":   {short, strings.ReplaceAll(short, "\n", "\n12:00 app | "), 3},
		"escaped":    {short, strings.ReplaceAll(short, "\n", `\n`), 3},
		"one line":   {short, strings.ReplaceAll(short, "\n", " "), 3},
		"no start":   {short, short[80:], len(short)},
		"long":       {long, long, 1000},
	} {
		text := c.text + "\nthe next line\nlater"
		for _, shown := range []string{stream(t, text, c.size), RedactLog(text)} {
			for _, line := range strings.Split(c.key, "\n")[3:] {
				if len(line) > 8 && line[0] != '-' && (strings.Contains(shown, line[:6]) || strings.Contains(shown, line[len(line)-6:])) {
					t.Errorf("%s: some of %q is in %.900q", name, line, shown)
				}
			}
			if !strings.HasSuffix(shown, "\nthe next line\nlater") {
				t.Errorf("%s: the later output is not in %.900q", name, shown)
			}
		}
	}
}
