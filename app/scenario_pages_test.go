package app

import (
	"encoding/json"
	"flag"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"
)

var htmlTag = regexp.MustCompile(`<[^>]*>`)

// behindProxy takes requests for the server's public address to its listener.
type behindProxy struct{ server *scenarioServer }

func (p behindProxy) RoundTrip(r *http.Request) (*http.Response, error) {
	if path, isOurs := strings.CutPrefix(r.URL.String(), p.server.settings.PublicURL); isOurs {
		target, err := url.Parse(strings.TrimSuffix(p.server.webhookURL, "/webhook") + path)
		if err != nil {
			return nil, err
		}
		r = r.Clone(r.Context())
		r.URL = target
	}
	return http.DefaultTransport.RoundTrip(r)
}

// browse signs in, and returns what is at a path.
func (s *scenario) browse(args []string, accept string) []byte {
	by, args := s.maintainer(new(flag.FlagSet), args, 1)
	s.hub.SignInAs(by)
	jar, err := cookiejar.New(nil)
	s.ts.Check(err)
	client := http.Client{Jar: jar, Transport: behindProxy{s.server}}
	var body []byte
	for _, path := range []string{"/login?next=/session", args[0]} {
		request, err := http.NewRequest(http.MethodGet, s.server.settings.PublicURL+path, nil)
		s.ts.Check(err)
		request.Header.Set("Accept", accept)
		response, err := client.Do(request)
		s.ts.Check(err)
		body, err = io.ReadAll(response.Body)
		response.Body.Close()
		s.ts.Check(err)
		if response.StatusCode != http.StatusOK {
			s.ts.Fatalf("GET %s: %s: %s", path, response.Status, body)
		}
	}
	return body
}

// page prints a page's text on one line.
func (s *scenario) page(args []string) {
	text := htmlTag.ReplaceAllString(string(s.browse(args, "text/html")), " ")
	fmt.Fprintln(s.ts.Stdout(), strings.Join(strings.Fields(html.UnescapeString(text)), " "))
}

// listed prints a list's pull requests on one line.
func (s *scenario) listed(args []string) {
	var list struct {
		Pulls []struct {
			Number         int
			State, Verdict string
		}
	}
	s.ts.Check(json.Unmarshal(s.browse(args, "application/json"), &list))
	var rows []string
	for _, pull := range list.Pulls {
		rows = append(rows, fmt.Sprintf("#%d %s %s", pull.Number, pull.State, pull.Verdict))
	}
	fmt.Fprintf(s.ts.Stdout(), "[%s]\n", strings.Join(rows, ", "))
}
