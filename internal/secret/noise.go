package secret

import (
	"strings"

	"github.com/zricethezav/gitleaks/v8/report"

	"github.com/handoff-gate/handoff/internal/regexp"
)

var (
	// Placeholders, and pieces of the samples in GitHub's, Stripe's and jwt.io's manuals.
	example = regexp.MustCompile(`EXAMPLE|REDACTED|[xX]{8}|` +
		`_16C7e42F292c6912E77|_4eC39HqLyjWDarjt|\.SflKxwRJSMeKKF2Q|\.KMUFsIDTnFmyG3nM`)
	keyMaterial    = regexp.MustCompile(`[A-Za-z0-9+/]{40}`)
	hexOrUUID      = regexp.MustCompile(`^(?i:[0-9a-f]{7,}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\.?$`)
	labelledDigest = regexp.MustCompile(`(?i)(?:\b|_)(?:h1|sha\d*(?:sum)?|md5|checksum|digest|commit)` +
		`["']?\s*[:=]|\bsha\d+-`)
	credentialName = regexp.MustCompile(`(?i)(?:secret|passw(?:or)?d|token|` +
		`(?:api|access|secret|private|auth|app|signing|encryption)[_ .-]?key)["'\s]*[:=,>]`)
)

// harmless reports whether a finding is a sample, a hash or an identifier.
func harmless(f report.Finding) bool {
	switch f.RuleID {
	case "private-key", "private-key-start": // code that parses keys has the markers too
		return !keyMaterial.MatchString(f.Secret)
	case "sourcegraph-access-token": // its old form looks like a commit SHA
		return !strings.HasPrefix(f.Secret, "sgp_")
	}
	if example.MatchString(f.Secret) {
		return true
	}
	return onlyNearKeyword(f) && (hexOrUUID.MatchString(f.Secret) || labelledDigest.MatchString(f.Match))
}

// isGeneric reports whether harmless text can have the shape of a finding.
func isGeneric(f report.Finding) bool {
	switch f.RuleID {
	case "generic-api-key", "jwt", "jwt-base64", "curl-auth-header", "curl-auth-user",
		"kubernetes-secret-yaml", "hashicorp-tf-password", "nuget-config-password":
		return true
	case "square-access-token", "facebook-page-access-token": // any base64 text can start like these
		return strings.HasPrefix(f.Secret, "EAA") && !credentialName.MatchString(f.Line)
	case "vault-service-token": // its old form looks like code: s.field
		return strings.HasPrefix(f.Secret, "s.")
	}
	return onlyNearKeyword(f)
}

// onlyNearKeyword reports whether a value was found through a word before it,
// such as "auth" or a vendor's name, that does not call it a credential.
func onlyNearKeyword(f report.Finding) bool {
	return scanners().byName[f.RuleID] && !credentialName.MatchString(f.Match)
}

// signedAddress is the start of a link that GitHub signs for an upload, up to its token or its key's id.
var signedAddress = regexp.MustCompile(`https://(?:(?:private-user-images|objects|release-assets)\.githubusercontent|` +
	`github-production-user-asset-6210df\.s3\.amazonaws)\.com/[\w./%-]+\?(?:[\w.%=/+-]+&(?:amp;)?)*` +
	`(jwt|X-Amz-Credential)=$`)

// signsGitHubAddress reports whether the match is GitHub's own signature on a link, which opens one file for minutes.
func (m match) signsGitHubAddress(text string) bool {
	const maxAddressBytes = 2048
	address := signedAddress.FindStringSubmatch(text[max(0, m.start-maxAddressBytes):m.start])
	if address == nil {
		return false
	}
	if address[1] == "jwt" {
		return m.generic && strings.HasPrefix(text[m.start:], "ey")
	}
	return m.rule == "aws-access-token"
}
