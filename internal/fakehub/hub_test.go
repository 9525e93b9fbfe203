package fakehub

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v4"
)

type fixture struct {
	*testing.T
	hub   *Hub
	key   *rsa.PrivateKey
	repo  *Repo
	pull  *Pull
	token string
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// newFixture has acme/shop with a pull request from a fork.
func newFixture(t *testing.T) *fixture {
	hub := must(Start(t.TempDir()))
	t.Cleanup(hub.Close)
	f := &fixture{T: t, hub: hub, key: must(jwt.ParseRSAPrivateKeyFromPEM(hub.PrivateKey))}
	f.repo = must(hub.Install("acme").AddRepo("shop"))
	user := hub.User("stranger")
	must(f.repo.Push(Commit{Branch: DefaultBranch, Author: user, Write: map[string]string{"a.txt": "a"}}))
	must(f.repo.Fork(user).Push(Commit{Branch: "fix", Author: user, Write: map[string]string{"b.txt": "b"}}))
	f.pull = must(f.repo.OpenPull(NewPull{Author: user, Fork: f.repo.Fork(user), Branch: "fix"}))
	f.token = f.newToken(f.repo.Installation, "")
	return f
}

func signJWT(key *rsa.PrivateKey, issuer int64, issued, expires time.Duration) string {
	claims := jwt.MapClaims{"iss": issuer, "iat": time.Now().Add(issued).Unix(), "exp": time.Now().Add(expires).Unix()}
	return must(jwt.NewWithClaims(jwt.SigningMethodRS256, claims).SignedString(key))
}

func (f *fixture) newToken(in *Installation, body string) string {
	var reply struct{ Token string }
	path := fmt.Sprintf("/app/installations/%d/access_tokens", in.ID)
	text, _ := f.call(201, signJWT(f.key, AppID, -time.Minute, time.Minute), "POST", path, body)
	if err := json.Unmarshal([]byte(text), &reply); err != nil {
		f.Fatal(err)
	}
	return reply.Token
}

func (f *fixture) call(want int, token, method, path, body string) (string, http.Header) {
	f.Helper()
	request := must(http.NewRequest(method, f.hub.APIURL+path, strings.NewReader(body)))
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		f.Fatal(err)
	}
	defer response.Body.Close()
	text := string(must(io.ReadAll(response.Body)))
	if response.StatusCode != want {
		f.Errorf("%s %s %.80s: got %d, want %d: %.200s", method, path, body, response.StatusCode, want, text)
	}
	return text, response.Header
}

func (f *fixture) createRun(want int, fields string) {
	f.Helper()
	f.call(want, f.token, "POST", "/repos/acme/shop/check-runs", fmt.Sprintf(`{"name":"handoff","head_sha":%q,%s}`, f.pull.Head(), fields))
}

func TestJWT(t *testing.T) {
	f := newFixture(t)
	f.call(200, signJWT(f.key, AppID, -time.Minute, 9*time.Minute), "GET", "/app", "")
	for _, bad := range []string{
		f.token,
		signJWT(must(rsa.GenerateKey(rand.Reader, 2048)), AppID, -time.Minute, time.Minute),
		signJWT(f.key, AppID+1, -time.Minute, time.Minute),
		signJWT(f.key, AppID, time.Minute, 2*time.Minute),
		signJWT(f.key, AppID, -2*time.Minute, -time.Minute),
		signJWT(f.key, AppID, -time.Minute, time.Hour),
	} {
		f.call(401, bad, "GET", "/app", "")
	}
}

func TestTokensAreScoped(t *testing.T) {
	f := newFixture(t)
	const file = "/repos/acme/shop/contents/a.txt"
	other := must(f.repo.Installation.AddRepo("other"))
	f.call(200, f.token, "GET", file, "")
	f.call(404, f.token, "GET", file+".missing", "")
	f.call(404, f.newToken(f.hub.Install("rival"), ""), "GET", file, "")
	f.call(404, f.newToken(f.repo.Installation, fmt.Sprintf(`{"repository_ids":[%d]}`, other.ID)), "GET", file, "")
	f.call(403, f.newToken(f.repo.Installation, `{"permissions":{"checks":"write"}}`), "GET", file, "")
	f.hub.ExpireTokens()
	f.call(401, f.token, "GET", file, "")
}

func TestCheckRunRules(t *testing.T) {
	f := newFixture(t)
	output := func(rest string) string { return `"output":{"title":"t","summary":` + rest + `}` }
	note := `{"path":"a.txt","message":"m","annotation_level":"notice","start_line":1,"end_line":1}`
	f.createRun(201, output(`"`+strings.Repeat("合", 21845)+`","annotations":[`+note+`]`))
	f.createRun(422, output(`"`+strings.Repeat("合", 21846)+`"`))
	f.createRun(422, output(`"s","annotations":[`+strings.Repeat(note+",", 50)+note+`]`))
	f.createRun(422, `"actions":[{"label":"a label of over 20 characters","description":"d","identifier":"i"}]`)
	f.createRun(422, `"status":"completed"`)
	f.createRun(201, `"conclusion":"failure"`)
	gate, _ := f.pull.Gate()
	f.call(422, f.token, "PATCH", fmt.Sprintf("/repos/acme/shop/check-runs/%d", gate.ID), `{"status":"in_progress"}`)
}

func TestNewestGateOfTheAppDecidesTheMerge(t *testing.T) {
	f := newFixture(t)
	for state, want := range map[string]bool{
		`"conclusion":"success"`: true, `"conclusion":"neutral"`: true, `"conclusion":"skipped"`: true,
		`"conclusion":"failure"`: false, `"conclusion":"action_required"`: false, `"status":"in_progress"`: false,
	} {
		f.createRun(201, state)
		f.pull.AddOtherAppsCheckRun(AppID+1, GateName, "success")
		if f.pull.CanMerge() != want {
			t.Errorf("after %s: CanMerge is %v", state, !want)
		}
	}
	f.createRun(201, `"conclusion":"success"`)
	if err := f.pull.Merge(f.hub.User("maintainer")); err != nil {
		t.Fatal(err)
	}
	f.call(200, f.token, "GET", "/repos/acme/shop/contents/b.txt", "")
	if err := f.pull.Merge(f.hub.User("maintainer")); !errors.Is(err, ErrBlocked) {
		t.Errorf("a second merge: %v", err)
	}
}

func TestListsArePaged(t *testing.T) {
	f := newFixture(t)
	for range 101 {
		f.pull.AddComment(f.hub.User("stranger"), "hello")
	}
	for query, want := range map[string]int{"": 30, "?per_page=500": 100, "?per_page=100&page=2": 1} {
		text, header := f.call(200, f.token, "GET", "/repos/acme/shop/issues/1/comments"+query, "")
		if got, next := strings.Count(text, "hello"), strings.Contains(header.Get("Link"), `rel="next"`); got != want || next != (want > 1) {
			t.Errorf("%q: %d comments, Link %q", query, got, header.Get("Link"))
		}
	}
}

func TestPermissions(t *testing.T) {
	f := newFixture(t)
	for login, want := range map[string]string{"maintain": "write", "triage": "read", "admin": "admin", "claude[bot]": "none"} {
		f.repo.SetRole(f.hub.User(login), login)
		text, _ := f.call(200, f.token, "GET", "/repos/acme/shop/collaborators/"+login+"/permission", "")
		if !strings.Contains(text, `"permission":"`+want+`"`) {
			t.Errorf("%s: want %s in %.60s", login, want, text)
		}
	}
	f.call(404, f.token, "GET", "/repos/acme/shop/collaborators/"+f.hub.User("Copilot").Login+"/permission", "")
}

func TestGitFetch(t *testing.T) {
	f := newFixture(t)
	fetch := func(token, rev string) (string, error) {
		cmd := exec.Command("git", "fetch", f.hub.URL+"/acme/shop.git", rev)
		cmd.Dir = t.TempDir()
		must(exec.Command("git", "init", "--bare", cmd.Dir).Output())
		cmd.Env = append(gitEnv(), "GIT_TERMINAL_PROMPT=0", "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=http.extraHeader",
			"GIT_CONFIG_VALUE_0=Authorization: Basic "+base64.StdEncoding.EncodeToString([]byte("x-access-token:"+token)))
		out, err := cmd.CombinedOutput()
		return string(out), err
	}
	for _, rev := range []string{"main", "refs/pull/1/head", f.pull.Head()} {
		if out, err := fetch(f.token, rev); err != nil {
			t.Errorf("fetch %s: %v: %s", rev, err, out)
		}
	}
	if _, err := fetch("wrong", "main"); err == nil {
		t.Error("fetched with a wrong token")
	}
	f.hub.Fail(Fault{Method: "GET", Path: ".git/", Status: 500, Times: 1})
	if out, err := fetch(f.token, "main"); err == nil || !strings.Contains(out, f.token) {
		t.Errorf("want an error that repeats the token, got %v: %s", err, out)
	}
	if out, err := fetch(f.token, "main"); err != nil {
		t.Errorf("the fault outlived its count: %s", out)
	}
}

func TestSignatureMatchesGitHubsExample(t *testing.T) {
	request := must(Delivery{Payload: []byte("Hello, World!")}.NewRequest(t.Context(), "http://127.0.0.1/", "It's a Secret to Everybody"))
	const want = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
	if got := request.Header.Get("X-Hub-Signature-256"); got != want {
		t.Errorf("got %s", got)
	}
}

func TestAnyoneOpensAPullRequestAtAnothersCommit(t *testing.T) {
	f := newFixture(t)
	other := f.hub.User("other")
	fork := f.repo.Fork(other)
	if err := errors.Join(fork.Branch(other, "copy", f.pull.Head()), f.repo.Branch(other, "own", f.pull.Head())); err != nil {
		t.Fatal(err)
	}
	for _, n := range []NewPull{{Author: other, Fork: fork, Branch: "copy"}, {Author: other, Branch: "own"}} {
		pull := must(f.repo.OpenPull(n))
		text, _ := f.call(200, f.token, "GET", fmt.Sprint("/repos/acme/shop/pulls/", pull.Number), "")
		if pull.Head() != f.pull.Head() || strings.Contains(text, `"fork":true`) != (n.Fork != nil) {
			t.Errorf("the pull request from %s is at %s: %s", n.Branch, pull.Head(), text)
		}
	}
}
