package secret

import (
	"os"
	"strings"

	"github.com/handoff-gate/handoff/internal/regexp"
)

const credentialWord = `(?:token|secret|passw(?:or)?d|(?:api|access|secret|private)[_-]?key)`

var (
	credentialVariable = regexp.MustCompile(`(?is)^\w*` + credentialWord + `=(.{8,})`)
	// Gitleaks knows these only at one length, and only if they look random.
	vendorToken = regexp.MustCompile(`\b(?:(?:gh[pousr]|github_pat|[sr]k_live)_\w{20,}|` +
		`(?:sk-(?:ant|proj)|glpat|xox[abprs])-[\w-]{20,}|sk-[A-Za-z0-9]{32,})`)
	urlPassword = regexp.MustCompile(`(://[^\s:/@]*:)[^\s/$<{][^\s/"']*(@[\w.\[-]+)`)
	assignment  = regexp.MustCompile(`(?im)(\w*` + credentialWord + `)(["']?[ \t]*[:=][ \t]*["']?)` +
		`([^\s"'$<{(\[=][^\s"'(\[;,]{5,})([\s"';,]|$)`)
)

// Conceal is Redact for what a command prints on a user's machine, where hiding too much costs
// little. It also removes the credentials in the environment, and passwords of no known shape.
func Conceal(text string) string {
	text = urlPassword.ReplaceAllString(ConcealCommand(text), "${1}REDACTED${2}")
	for _, value := range credentialsInEnv() {
		text = strings.ReplaceAll(text, value, "REDACTED")
	}
	return assignment.ReplaceAllStringFunc(text, func(found string) string {
		m := assignment.FindStringSubmatch(found)
		name := m[1]
		value := m[3]
		isVariable := name == strings.ToUpper(name) && m[2] == "="
		if !isVariable && !hasDigitsAndLetters(value) {
			return found // code, such as `token = previous`
		}
		return name + m[2] + "REDACTED" + m[4]
	})
}

// ConcealCommand is for a command that will be run again, so it keeps what may be a test service's password.
func ConcealCommand(text string) string {
	text = WithoutVariables(Redact(text))
	return urlPassword.ReplaceAllStringFunc(vendorToken.ReplaceAllString(text, "REDACTED"), func(found string) string {
		m := urlPassword.FindStringSubmatch(found)
		if host := m[2][1:]; host == "localhost" || host == "127.0.0.1" || host == "[" {
			return found
		}
		return m[1] + "REDACTED" + m[2]
	})
}

// WithoutVariables removes the values of the environment's credentials.
func WithoutVariables(text string) string {
	for _, value := range credentialsInEnv() {
		// A plain word, such as "postgres", means other things too.
		if hasDigitsAndLetters(value) || len(value) >= 12 {
			text = strings.ReplaceAll(text, value, "REDACTED")
		}
	}
	return text
}

func credentialsInEnv() (values []string) {
	for _, entry := range os.Environ() {
		if m := credentialVariable.FindStringSubmatch(entry); m != nil {
			values = append(values, m[1])
		}
	}
	return values
}

func hasDigitsAndLetters(text string) bool {
	return strings.ContainsAny(text, "0123456789") && strings.ToLower(text) != strings.ToUpper(text)
}
