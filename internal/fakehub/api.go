package fakehub

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
)

const apiRoot = "/api/v3"

// routes lists the endpoints. Their wildcards have the names that GitHub's OpenAPI description uses.
func (h *Hub) routes() http.Handler {
	const repo = "/repos/{owner}/{repo}"
	mux := http.NewServeMux()
	add := func(method, path string, e endpoint) { mux.Handle(method+" "+apiRoot+path, h.serveAPI(path, e)) }

	add("GET", "/app", h.asApp(h.getApp))
	add("POST", "/app/installations/{installation_id}/access_tokens", h.asApp(h.createToken))
	add("POST", "/app-manifests/{code}/conversions", h.convertManifest)
	add("PATCH", "/app/hook/config", h.asApp(h.updateHookConfig))
	add("GET", "/user", h.getSelf)
	add("DELETE", "/applications/{client_id}/token", h.revokeUserToken)
	add("GET", "/app/installations", h.asApp(h.listInstallations))
	add("GET", "/app/installations/{installation_id}", h.asApp(h.getInstallation))
	add("GET", repo+"/installation", h.asApp(h.getRepoInstallation))
	add("GET", "/installation/repositories", h.listTokenRepos)
	add("GET", "/app/hook/config", h.asApp(h.readHookConfig))
	add("GET", "/app/hook/deliveries", h.asApp(h.listDeliveries))
	add("POST", "/app/hook/deliveries/{delivery_id}/attempts", h.asApp(h.redeliver))
	add("GET", "/orgs/{org}/teams/{team_slug}/memberships/{username}", h.getTeamMembership)

	add("GET", repo, h.inRepo("metadata=read", (*Repo).get))
	add("GET", repo+"/collaborators/{username}/permission", h.inRepo("metadata=read", (*Repo).getPermission))
	add("GET", repo+"/contents/{path...}", h.inRepo("contents=read", (*Repo).getContent))
	add("GET", repo+"/rules/branches/{branch}", h.inRepo("metadata=read", (*Repo).listRules))

	add("GET", repo+"/branches/{branch...}", h.inRepo("contents=read", (*Repo).getBranch))
	add("GET", repo+"/pulls", h.inRepo("pull_requests=read", (*Repo).listPulls))
	add("GET", repo+"/pulls/{pull_number}", h.inRepo("pull_requests=read", inPull("pull_number", (*Pull).get)))
	add("GET", repo+"/pulls/{pull_number}/commits", h.inRepo("pull_requests=read", inPull("pull_number", (*Pull).listCommits)))

	add("GET", repo+"/issues/{issue_number}/comments", h.inRepo("pull_requests=read", inPull("issue_number", (*Pull).listComments)))
	add("POST", repo+"/issues/{issue_number}/comments", h.inRepo("pull_requests=write", inPull("issue_number", (*Pull).createComment)))
	add("PATCH", repo+"/issues/comments/{comment_id}", h.inRepo("pull_requests=write", (*Repo).updateComment))
	add("DELETE", repo+"/issues/comments/{comment_id}", h.inRepo("pull_requests=write", (*Repo).deleteComment))
	add("POST", repo+"/issues/comments/{comment_id}/reactions", h.inRepo("pull_requests=write", (*Repo).createReaction))
	add("POST", repo+"/issues/{issue_number}/labels", h.inRepo("pull_requests=write", inPull("issue_number", (*Pull).addLabels)))
	add("GET", repo+"/issues/{issue_number}/timeline", h.inRepo("pull_requests=read", inPull("issue_number", (*Pull).listTimeline)))

	add("GET", repo+"/deployments", h.inRepo("deployments=read", (*Repo).listDeployments))
	add("GET", repo+"/releases", h.inRepo("contents=read", (*Repo).listReleases))

	add("POST", repo+"/check-runs", h.inRepo("checks=write", (*Repo).createCheckRun))
	add("PATCH", repo+"/check-runs/{check_run_id}", h.inRepo("checks=write", (*Repo).updateCheckRun))
	add("GET", repo+"/commits/{ref}/check-runs", h.inRepo("checks=read", (*Repo).listCheckRuns))

	mux.Handle(apiRoot+"/", h.serveAPI("", func(*call) reply {
		return refuse(http.StatusNotImplemented, "The stand-in does not have this endpoint")
	}))
	mux.HandleFunc("GET /login/oauth/authorize", h.authorizeApp)
	mux.HandleFunc("POST /login/oauth/access_token", h.exchangeCode)
	mux.HandleFunc("POST /settings/apps/new", h.takeManifest)
	mux.HandleFunc("POST /organizations/{org}/settings/apps/new", h.takeManifest)
	mux.HandleFunc("GET /apps/"+appSlug+"/installations/new", showInstallation)
	mux.HandleFunc("/", h.serveGit)
	return mux
}

// An endpoint answers one API call, with the hub locked.
type endpoint func(*call) reply

type call struct {
	*http.Request
	body   []byte
	header http.Header // of the reply
	user   *User       // whose token it carries; nil for the App's
}

type reply struct {
	status int
	body   any
}

func ok(body any) reply      { return reply{http.StatusOK, body} }
func created(body any) reply { return reply{http.StatusCreated, body} }
func notFound() reply        { return refuse(http.StatusNotFound, "Not Found") }
func invalid(err error) reply {
	return refuse(http.StatusUnprocessableEntity, "Validation Failed: "+err.Error())
}
func broken(err error) reply { return refuse(http.StatusInternalServerError, err.Error()) }

func refuse(status int, message string) reply {
	return reply{status, object{"message": message, "documentation_url": "https://docs.github.com/rest", "status": strconv.Itoa(status)}}
}

func (h *Hub) serveAPI(route string, e endpoint) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "application/json; charset=utf-8")
		record := h.answer(route, e, &call{Request: r, body: body, header: w.Header()})
		w.WriteHeader(record.Status)
		_, _ = w.Write(record.Reply)
	}
}

func (h *Hub) answer(route string, e endpoint, c *call) Request {
	defer h.change()()
	in := h.installationOf(c)
	answer, limited := in.refuseOverLimit(c)
	fault := h.takeFault(c.Request)
	switch version := c.Header.Get("X-GitHub-Api-Version"); {
	case limited:
	case fault.Status != 0:
		if fault.Lands {
			e(c)
		}
		answer = refuse(fault.Status, http.StatusText(fault.Status))
	case c.UserAgent() == "":
		answer = refuse(http.StatusForbidden, "Please make sure your request has a User-Agent header")
	case version != "" && version != "2022-11-28":
		answer = refuse(http.StatusBadRequest, "Unsupported API version "+version)
	default:
		answer = e(c)
	}
	record := newRequest(c.Request, route, c.body)
	record.Status, record.Injected = answer.status, limited || fault.Status != 0
	record.Reply, _ = json.Marshal(answer.body) // maps of plain values always encode
	if !record.Injected {
		in.meter(c, &record)
	}
	h.requests = append(h.requests, record)
	return record
}

// number reads a numeric wildcard. Anything else gives 0, which is nobody's id.
func (c *call) number(wildcard string) int64 {
	n, _ := strconv.ParseInt(c.PathValue(wildcard), 10, 64)
	return n
}

func (c *call) query(name string) string { return c.URL.Query().Get(name) }

// page cuts out the page that c asks for, and links to its neighbours.
func page[T any](c *call, items []T) []T {
	size, _ := strconv.Atoi(c.query("per_page"))
	if size < 1 {
		size = 30
	}
	size = min(size, 100)
	last := max(1, (len(items)+size-1)/size)
	current, _ := strconv.Atoi(c.query("page"))
	current = min(max(current, 1), last+1)

	var links []string
	link := func(rel string, n int) {
		query := c.URL.Query()
		query.Set("page", strconv.Itoa(n))
		links = append(links, fmt.Sprintf("<http://%s%s?%s>; rel=%q", c.Host, c.URL.EscapedPath(), query.Encode(), rel))
	}
	if current < last {
		link("next", current+1)
		link("last", last)
	}
	if current > 1 {
		link("prev", current-1)
		link("first", 1)
	}
	if links != nil {
		c.header.Set("Link", strings.Join(links, ", "))
	}
	return items[min((current-1)*size, len(items)):min(current*size, len(items))]
}
