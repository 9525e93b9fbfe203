package jvm

import (
	"encoding/xml"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
)

// configureMirror finds the mirror of Maven Central in the operator's settings.
func configureMirror(host lang.Host, _ map[string]string) {
	var settings struct {
		Mirrors []struct {
			ID  string `xml:"id"`
			URL string `xml:"url"`
			Of  string `xml:"mirrorOf"`
		} `xml:"mirrors>mirror"`
		Servers []struct {
			ID       string `xml:"id"`
			User     string `xml:"username"`
			Password string `xml:"password"`
		} `xml:"servers>server"`
	}
	_ = xml.Unmarshal(host.ReadFile(host.Getenv("HOME")+"/.m2/settings.xml"), &settings) // Maven reports a broken file
	expand := func(text string) string {
		return variableUse.ReplaceAllStringFunc(strings.TrimSpace(text), func(use string) string {
			return host.Getenv(variableUse.FindStringSubmatch(use)[1])
		})
	}
	address := host.Getenv("MVNW_REPOURL")
	account := lang.Account{User: host.Getenv("MVNW_USERNAME"), Password: host.Getenv("MVNW_PASSWORD")}
	mirrorID := ""
	for _, mirror := range settings.Mirrors {
		servesCentral := slices.ContainsFunc(strings.Split(mirror.Of, ","), func(name string) bool {
			return lang.OneOf(strings.TrimSpace(name), "central * external:*")
		})
		if servesCentral && address == "" {
			address = expand(mirror.URL)
			mirrorID = mirror.ID
			host.Set(strings.TrimSpace(mirror.Of), "HANDOFF_MAVEN_MIRROR_OF")
		}
	}
	for _, server := range settings.Servers {
		if server.ID == mirrorID {
			account = lang.Account{User: expand(server.User), Password: expand(server.Password)}
		}
	}
	address = host.Trust(address)
	host.LogIn(address, account)
	host.Set(strings.TrimSuffix(address, "/"), "MVNW_REPOURL")
}
