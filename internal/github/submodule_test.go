package github

import "testing"

func TestSubmoduleName(t *testing.T) {
	for address, want := range map[string]string{
		"../lib.git":                             "acme/lib",
		"../../other/lib":                        "other/lib",
		"./../lib/":                              "acme/lib",
		"https://hub.example/other/lib.js.git/":  "other/lib.js",
		"https://user:word@HUB.example/acme/lib": "acme/lib",
		"git@hub.example:acme/lib.git":           "acme/lib",
		"hub.example:/acme/lib":                  "acme/lib",
		"ssh://git@ssh.hub.example:443/acme/lib": "acme/lib",
		"git://hub.example/acme/lib":             "acme/lib",

		"https://else.example/acme/lib":             "",
		"https://hub.example@else.example/acme/lib": "",
		"https://hub.example.else.example/acme/lib": "",
		"https://hub.example/acme/lib/issues":       "",
		"https://hub.example/acme/...git":           "",
		"git@else.example:acme/lib":                 "",
		"file:///acme/lib":                          "",
		"/acme/lib":                                 "",
		"./lib":                                     "",
		"":                                          "",
	} {
		got := ""
		if owner, name, ok := SubmoduleName("https://hub.example/acme/shop.git", address); ok {
			got = owner + "/" + name
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", address, got, want)
		}
	}
}
