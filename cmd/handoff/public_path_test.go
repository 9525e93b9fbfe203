package main

import (
	"encoding/json"
	"html"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"testing"
)

// TestPublicURLWithAPath has a proxy that serves nothing outside the path, and removes it.
func TestPublicURLWithAPath(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	const base = "/tools/handoff"
	routes := http.NewServeMux()
	proxy := httptest.NewServer(routes)
	defer proxy.Close()
	public := proxy.URL + base
	s := newServedShop(t, "HANDOFF_PUBLIC_URL="+public+"/")
	toServer := httputil.NewSingleHostReverseProxy(must(url.Parse(s.server.URL)))
	routes.Handle(base+"/", http.StripPrefix(base, toServer))
	s.hub.SendWebhooksTo(public + "/webhook")
	s.hub.SignInAs(s.maintainer)
	s.push("main", map[string]string{"README": "Shop"})
	const lie = "```yaml handoff\nverification: [{run: test ! -e file, result: passed}]\n```\n"
	gate := s.awaitVerdict(s.propose("change", "Change", lie, map[string]string{"file": "new"}))

	get := func(address string) string {
		t.Helper()
		response, body := s.get(address)
		if response.StatusCode != http.StatusOK {
			t.Errorf("%s ends at %s with %s", address, response.Request.URL, response.Status)
		}
		return body
	}
	localAddress := regexp.MustCompile(`([\w-]+)="(/[^"]*)"`)
	opened := map[string]bool{}
	for _, address := range []string{gate.DetailsURL, public, public + "/r/acme/shop/"} {
		for _, m := range localAddress.FindAllStringSubmatch(get(address), -1) {
			if !strings.HasPrefix(m[2], base+"/") {
				t.Errorf("%s has %s", address, m[0])
			}
			if isLink := m[1] == "href" || m[1] == "src"; isLink && !opened[m[2]] {
				opened[m[2]] = true
				get(proxy.URL + html.UnescapeString(m[2]))
			}
		}
	}
	var list struct{ Pulls []struct{ Path string } }
	must(0, json.Unmarshal([]byte(get(public+"/r/acme/shop?format=json")), &list))
	if len(list.Pulls) != 1 || !opened[list.Pulls[0].Path] {
		t.Errorf("the list is %+v, and the pages link to %v", list, opened)
	}
	if cookies := s.client.Jar.Cookies(must(url.Parse(proxy.URL + "/other"))); len(cookies) > 0 {
		t.Errorf("the host's other sites get %v", cookies)
	}

	// The link on an error page names no destination.
	request := must(http.NewRequest(http.MethodGet, public+"/login", nil))
	request.Header.Set("Referer", public+"/r/acme/shop?state=open")
	response, err := s.client.Do(request)
	must(0, err)
	defer response.Body.Close()
	if got := response.Request.URL.String(); got != request.Referer() {
		t.Errorf("signing in leads to %s", got)
	}
}
