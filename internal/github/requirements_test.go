package github

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
)

func TestPinnedAppsFallsBackToBranchProtection(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, map[string]string{
			"/repos/acme/shop/rules/branches/release%2F1": `[{"type": "a_new_rule", "parameters": {"level": 1}},
				{"type": "required_status_checks", "parameters": {"required_status_checks": [{"context": "handoff"}, {"context": "ci", "integration_id": 5}]}}]`,
			"/repos/acme/shop/branches/release%2F1": `{"protection": {"required_status_checks": {"checks":
				[{"context": "handoff", "app_id": -1}, {"context": "handoff", "app_id": null}, {"context": "handoff", "app_id": 9}]}}}`,
		}[r.URL.EscapedPath()])
	}))
	defer server.Close()
	client, err := NewUserClient(server.URL, "", Repo{Owner: "acme", Name: "shop"})
	if err != nil {
		t.Fatal(err)
	}
	if apps, err := client.PinnedApps(t.Context(), "release/1", "handoff"); err != nil || !slices.Equal(apps, []int64{9}) {
		t.Errorf("got %v, %v", apps, err)
	}
}
