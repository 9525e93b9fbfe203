package node

import (
	"cmp"
	"encoding/base64"
	"strings"

	"github.com/goccy/go-yaml"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
)

type yarnRegistry struct {
	Server string `yaml:"npmRegistryServer"`
	Token  string `yaml:"npmAuthToken"`
	Ident  string `yaml:"npmAuthIdent"`
}

// readYarnrc gives the operator's settings for Yarn 2 and later, under npm's names.
func readYarnrc(host lang.Host) map[string]string {
	var file struct {
		Default    yarnRegistry            `yaml:",inline"`
		Scopes     map[string]yarnRegistry `yaml:"npmScopes"`
		Registries map[string]yarnRegistry `yaml:"npmRegistries"`
	}
	_ = yaml.Unmarshal(host.ReadFile(host.Getenv("HOME")+"/.yarnrc.yml"), &file) // Yarn reports a broken file
	settings := map[string]string{}
	add := func(setting string, r yarnRegistry) {
		server := expandVariables(host, r.Server)
		_, address, ok := strings.Cut(server, "//")
		if !ok {
			return
		}
		if setting != "" {
			settings[setting] = server
		}
		prefix := "//" + strings.TrimSuffix(address, "/") + "/"
		if token := expandVariables(host, r.Token); token != "" {
			settings[prefix+":_authToken"] = token
		}
		ident := expandVariables(host, r.Ident)
		if strings.Contains(ident, ":") {
			ident = base64.StdEncoding.EncodeToString([]byte(ident))
		}
		if ident != "" {
			settings[prefix+":_auth"] = ident
		}
	}
	add("registry", file.Default)
	for address, r := range file.Registries {
		r.Server = address
		add("", r)
	}
	for scope, r := range file.Scopes {
		r.Server = cmp.Or(r.Server, file.Default.Server)
		add("@"+scope+":registry", r)
	}
	return settings
}
