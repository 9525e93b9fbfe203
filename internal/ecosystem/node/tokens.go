package node

import (
	"bytes"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
)

// tokenVariable matches a repository's setting that takes a credential from the environment.
var tokenVariable = regexp.MustCompile(
	`(?m)^[^#;\n]*(?:_authToken|_auth|_password|:username|npmAuthToken|npmAuthIdent)\W+\$\{([A-Za-z_]\w*)\}`)

// defineTokens sets the variables for credentials that a repository's settings name. Where one is not defined,
// Yarn does not start and pnpm ignores the file. No value is needed, since the sandbox's proxy signs in.
func defineTokens(p *lang.Planner, dir string, tool manager) {
	name := ".npmrc"
	if tool == berry {
		name = ".yarnrc.yml"
	}
	for _, folder := range lang.Upward(dir) {
		settings := p.Manifest(folder, name)
		value := ""
		if bytes.Contains(settings, []byte("npmAlwaysAuth: true")) {
			value = "none" // Yarn then sends no request without one
		}
		for _, m := range tokenVariable.FindAllSubmatch(settings, -1) {
			variable := string(m[1])
			p.SetEnv(variable + `="${` + variable + "-" + value + `}"`)
		}
	}
}
