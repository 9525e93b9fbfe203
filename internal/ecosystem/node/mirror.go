package node

import (
	"cmp"
	"encoding/base64"
	"maps"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
)

const settingPrefix = "npm_config_"

var (
	scopeRegistry = regexp.MustCompile(`^@[\w.-]+:registry$`)
	loginSetting  = regexp.MustCompile(`^(//.+):(?:_authToken|_auth|_password)$`)
	variableUse   = regexp.MustCompile(`\$\{(\w+)(?:\?|:?-([^}]*))?\}`)
	// A value in quotes, or one that ends before a comment.
	npmrcValue = regexp.MustCompile(`^"(.*)"$|^'(.*)'$|^([^;#]*)`)
)

func configureMirror(host lang.Host, npm map[string]string) {
	settings := operatorSettings(host, npm)
	host.Set(strings.TrimSuffix(host.Trust(settings["registry"]), "/"), "npm_config_registry", "pnpm_config_registry",
		"BUN_CONFIG_REGISTRY", "YARN_REGISTRY", "YARN_NPM_REGISTRY_SERVER", "COREPACK_NPM_REGISTRY")
	names := slices.Sorted(maps.Keys(settings))
	for _, name := range names {
		if scopeRegistry.MatchString(name) {
			host.Set(host.Trust(settings[name]), settingPrefix+name)
		}
	}
	for _, name := range names {
		if m := loginSetting.FindStringSubmatch(name); m != nil {
			host.LogIn(m[1], accountAt(m[1], settings))
		}
	}
	host.Certificates(2, settings["cafile"])
	host.Certificates(0, host.Getenv("NODE_EXTRA_CA_CERTS")) // it may lack the public authorities
}

// operatorSettings reads npm's files itself, because npm refuses to print a setting that holds a credential.
func operatorSettings(host lang.Host, printed map[string]string) map[string]string {
	fromEnv := map[string]string{}
	for _, entry := range host.Environ {
		name, value, _ := strings.Cut(entry, "=")
		if value == "" || !strings.HasPrefix(strings.ToLower(name), settingPrefix) {
			continue
		}
		if name = name[len(settingPrefix):]; !strings.HasPrefix(name, "//") {
			name = strings.ToLower(name)
		}
		fromEnv[name] = value
	}
	settings := map[string]string{}
	maps.Copy(settings, printed)
	maps.Copy(settings, readYarnrc(host))
	maps.Copy(settings, readNpmrc(host, cmp.Or(fromEnv["globalconfig"], printed["globalconfig"])))
	maps.Copy(settings, readNpmrc(host, cmp.Or(fromEnv["userconfig"], host.Getenv("HOME")+"/.npmrc")))
	maps.Copy(settings, fromEnv)
	return settings
}

func readNpmrc(host lang.Host, file string) map[string]string {
	read := func(text string) string {
		m := npmrcValue.FindStringSubmatch(strings.TrimSpace(text))
		return expandVariables(host, m[1]+m[2]+strings.TrimSpace(m[3]))
	}
	settings := map[string]string{}
	for line := range strings.Lines(strings.ReplaceAll(string(host.ReadFile(file)), "\r", "\n")) {
		if name, value, ok := strings.Cut(line, "="); ok { // a comment's name is empty
			settings[read(name)] = read(value)
		}
	}
	return settings
}

func expandVariables(host lang.Host, text string) string {
	return variableUse.ReplaceAllStringFunc(text, func(use string) string {
		m := variableUse.FindStringSubmatch(use)
		return cmp.Or(host.Getenv(m[1]), m[2])
	})
}

func accountAt(registry string, settings map[string]string) lang.Account {
	decoded := func(name string) string {
		text, _ := base64.StdEncoding.DecodeString(settings[registry+name]) // the registry refuses a broken one
		return string(text)
	}
	if token := settings[registry+":_authToken"]; token != "" {
		return lang.Account{Token: token}
	}
	if user, password, ok := strings.Cut(decoded(":_auth"), ":"); ok {
		return lang.Account{User: user, Password: password}
	}
	return lang.Account{User: settings[registry+":username"], Password: decoded(":_password")}
}
