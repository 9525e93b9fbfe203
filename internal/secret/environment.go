package secret

import (
	"slices"
	"strings"
)

// gitHubCredentials are the variables in which gh and GitHub Actions keep theirs.
var gitHubCredentials = []string{
	"GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN",
	"ACTIONS_RUNTIME_TOKEN", "ACTIONS_ID_TOKEN_REQUEST_TOKEN", "ACTIONS_ID_TOKEN_REQUEST_URL",
}

// shortestToken keeps a placeholder from matching ordinary text.
const shortestToken = 8

// Without removes one token from a text, whatever its shape.
func Without(text, token string) string {
	if len(token) < shortestToken {
		return text
	}
	return strings.ReplaceAll(text, token, "REDACTED")
}

// WithoutToken removes GitHub's credentials from an environment, and any other variable that holds this token.
func WithoutToken(env []string, token string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		return Without(value, token) != value || slices.Contains(gitHubCredentials, name)
	})
}
