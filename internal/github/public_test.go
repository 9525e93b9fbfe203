package github

import (
	"encoding/json"
	"testing"

	gh "github.com/google/go-github/v66/github"
)

func TestOnlyAPublicRepositoryIsPublic(t *testing.T) {
	for reply, want := range map[string]bool{
		`{"private": false, "visibility": "public"}`:   true,
		`{"private": false}`:                           true,
		`{"private": false, "visibility": "internal"}`: false,
		`{"private": true, "visibility": "internal"}`:  false,
		`{"private": true, "visibility": "public"}`:    false,
		`{}`: false,
	} {
		var repo gh.Repository
		if err := json.Unmarshal([]byte(reply), &repo); err != nil || isPublic(&repo) != want {
			t.Errorf("%s: public is not %t (%v)", reply, want, err)
		}
	}
}
