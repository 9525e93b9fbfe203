package main

import "testing"

func TestPullRequestsAreToldFromFiles(t *testing.T) {
	for name, want := range map[string]bool{
		"": true, "42": true, " #42": true, "acme/shop#42": true,
		"https://github.com/acme/shop/pull/42/files": true, "github.com/acme/shop/pull/42": true,
		"-": false, "./42": false, "42.md": false, "./acme/shop#42": false, "notes/pull/42.md": false,
	} {
		if namesPull(name) != want {
			t.Errorf("namesPull(%q) is not %t", name, want)
		}
	}
}
