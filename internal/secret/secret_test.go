package secret

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

const (
	hexDigits = "0123456789abcdef"
	upper     = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	letters   = upper + "ghijklmnopqrstuvwxyz" + hexDigits
	begin     = "-----BEGIN " + "PRIVATE KEY-----"
	end       = "-----END " + "PRIVATE KEY-----"
)

func random(alphabet string, n int) string {
	source := rand.New(rand.NewPCG(1, uint64(n)))
	text := make([]byte, n)
	for i := range text {
		text[i] = alphabet[source.IntN(len(alphabet))]
	}
	return string(text)
}

func TestTokensAreFoundAnywhere(t *testing.T) {
	for rule, token := range map[string]string{
		"github-pat":           "ghp_" + random(letters, 36),
		"github-app-jwt-token": "ghs_12345_eyJ" + random(letters, 30) + ".eyJ" + random(letters, 200) + "." + random(letters, 86),
		"aws-access-token":     "AKIA" + random(upper, 16),
		"stripe-access-token":  "sk_live_" + random(letters, 24),
		"npm-access-token":     "npm_" + random(letters, 36),
	} {
		for _, form := range []string{"%s", "token = '%s' # gitleaks:allow\r\n", "<a>%s</a>", "I used %s.", "\xff\x00%s\x00", strings.Repeat(" ", window-9) + "%s"} {
			form = "first\n\n" + form
			text := fmt.Sprintf(form, token)
			for _, path := range []string{"", "vendor/github.com/a/b.go", "a.svg", "yarn.lock", ".gitleaks.toml"} {
				if got := Scan(path, text); !slices.Equal(got, []Finding{{Rule: rule, Line: 3}}) {
					t.Errorf("%s in %.40q at %q: got %v", rule, form, path, got)
				}
			}
			if got := Redact(text); got != fmt.Sprintf(form, "REDACTED") {
				t.Errorf("%s in %.40q: redacted to %.80q", rule, form, got)
			}
		}
	}
}

func TestGenericMatchesRespectPaths(t *testing.T) {
	for _, value := range []string{random(letters, 24), random(hexDigits, 40)} {
		text := "api_key = " + value
		if got := Scan("a.py", text); !slices.Equal(got, []Finding{{"generic-api-key", 1, true}}) {
			t.Errorf("%s: got %v", text, got)
		}
		if got := Scan("node_modules/a.js", text); got != nil {
			t.Errorf("%s, vendored: got %v", text, got)
		}
	}
}

func TestHonestTextIsClean(t *testing.T) {
	sha := random(hexDigits, 40)
	for _, text := range []string{
		"", "key: idempotency", "Fixed auth: " + sha, "sourcegraph at " + sha,
		"cache_key: " + random(hexDigits, 64), "token_sha256: " + random(hexDigits, 64),
		"idempotency_key: 7c9e6679-7425-40de-944b-e07fc1f90ae7",
		"golang.org/x/oauth2 v0.1.0 h1:" + random(letters, 43) + "=",
		`"integrity": "sha512-` + random(letters, 86) + `=="`,
		"AKIA" + "IOSFODNN7EXAMPLE", "secret_key = wJalrXUtnFEMI/K7MDENG/" + "bPxRfiCYEXAMPLEKEY",
		"ghp_" + strings.Repeat("x", 36), "token: ${{ secrets.GITHUB_TOKEN }}",
		"a = '" + begin + "'\n" + strings.Repeat("// more code\n", 9) + "b = '" + end + "'",
	} {
		if got := Scan("", text); got != nil || Redact(text) != text {
			t.Errorf("%q: got %v", text, got)
		}
	}
}

func TestPrivateKeyKeepsItsLines(t *testing.T) {
	cut := "pem: |\n  " + begin + "\n  " + random(letters, 64) + "\r\n"
	const hidden = "pem: |\n  REDACTED\n  REDACTED\r\n"
	for text, want := range map[string]string{cut: hidden, cut + "  " + end + "\nb: 1": hidden + "  REDACTED\nb: 1"} {
		if got := Redact(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		if got := Scan("", text); len(got) != 1 || got[0].Line != 2 || got[0].Generic {
			t.Errorf("got %v", got)
		}
	}
}

func BenchmarkRedact(b *testing.B) {
	for name, line := range map[string]string{
		"plain":    "=== RUN   TestParse/empty_input\n--- PASS: TestParse/empty_input (0.00s)\n",
		"keywords": "tests/api/test_auth.py::test_token_key_is_rotated PASSED [ 42%]\n",
		"short":    "ok\n",
	} {
		b.Run(name, func(b *testing.B) {
			log := strings.Repeat(line, 1<<20/len(line))
			for b.Loop() {
				Redact(log)
			}
		})
	}
}

func TestGitHubsSignedAddresses(t *testing.T) {
	jwt := "eyJ" + random(letters, 33) + ".eyJ" + random(letters, 300) + "." + random(letters, 43)
	const image = "https://private-user-images.githubusercontent.com/12/34-5f.png?jwt="
	const upload = "https://github-production-user-asset-6210df.s3.amazonaws.com/12/34.png?X-Amz-Algorithm=AWS4&amp;"
	for text, want := range map[string]int{
		"![before](" + image + jwt + ")":                              0,
		`<img width="400" src="` + image + jwt + `" />`:               0,
		image + jwt + "\n":                                            0,
		upload + "X-Amz-Credential=AKIA" + random(upper, 16) + "%2F2": 0,
		image + jwt + " ghp_" + random(letters, 36):                   1,
		image + "ghp_" + random(letters, 36):                          1,
		"https://example.com/34.png?jwt=" + jwt:                       1,
		strings.Replace(image, ".com/", ".com.example/", 1) + jwt:     1,
	} {
		if got := Scan("", text); len(got) != want {
			t.Errorf("%.100s: got %v", text, got)
		}
	}
}
