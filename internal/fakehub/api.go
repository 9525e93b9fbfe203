package fakehub

import (
	"cmp"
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
	mux := http.NewServeMux()
	add := func(method, path string, e endpoint) { mux.Handle(method+" "+apiRoot+path, h.serveAPI(path, e)) }
	inRepo := func(method, path, permission string, e func(*Repo, *call) reply) {
		add(method, "/repos/{owner}/{repo}"+path, h.inRepo(permission, e))
	}

	add("GET", "/app", h.asApp(h.getApp))
	add("GET", "/app/installations", h.asApp(h.listInstallations))
	add("GET", "/app/installations/{installation_id}", h.inInstallation((*Installation).get))
	add("POST", "/app/installations/{installation_id}/access_tokens", h.inInstallation((*Installation).createToken))
	add("GET", "/app/hook/config", h.asApp(h.getHookConfig))
	add("PATCH", "/app/hook/config", h.asApp(h.updateHookConfig))
	add("GET", "/app/hook/deliveries", h.asApp(h.listDeliveries))
	add("GET", "/app/hook/deliveries/{delivery_id}", h.asApp(h.getDelivery))
	add("POST", "/app/hook/deliveries/{delivery_id}/attempts", h.asApp(h.redeliver))
	add("GET", "/repos/{owner}/{repo}/installation", h.asApp(h.getRepoInstallation))
	add("POST", "/app-manifests/{code}/conversions", h.convertManifest)
	add("GET", "/user", h.getSelf)
	add("DELETE", "/applications/{client_id}/token", h.revokeUserToken)
	add("GET", "/installation/repositories", listTokenRepos)
	add("GET", "/orgs/{org}/teams/{team_slug}/memberships/{username}", h.getTeamMembership)

	inRepo("GET", "", "metadata=read", (*Repo).get)
	inRepo("GET", "/collaborators/{username}/permission", "metadata=read", (*Repo).getPermission)
	inRepo("GET", "/contents/{path...}", "contents=read", (*Repo).getContent)
	inRepo("GET", "/rules/branches/{branch}", "metadata=read", (*Repo).listRules)
	inRepo("GET", "/branches/{branch...}", "contents=read", (*Repo).getBranch)
	inRepo("GET", "/deployments", "deployments=read", (*Repo).listDeployments)
	inRepo("GET", "/releases", "contents=read", (*Repo).listReleases)

	const read, write = "pull_requests=read", "pull_requests=write"
	inRepo("GET", "/pulls", read, (*Repo).listPulls)
	inRepo("GET", "/pulls/{pull_number}", read, inPull((*Pull).get))
	inRepo("GET", "/pulls/{pull_number}/commits", read, inPull((*Pull).listCommits))
	inRepo("GET", "/pulls/{pull_number}/reviews", read, inPull((*Pull).listReviews))
	inRepo("GET", "/pulls/{pull_number}/comments", read, inPull((*Pull).listReviewComments))
	inRepo("GET", "/pulls/{pull_number}/files", read, inPull((*Pull).listFiles))
	inRepo("GET", "/issues/{issue_number}", "issues=read", (*Repo).getIssue)
	inRepo("GET", "/issues/{issue_number}/timeline", read, inPull((*Pull).listTimeline))
	inRepo("POST", "/issues/{issue_number}/labels", write, inPull((*Pull).addLabels))
	inRepo("DELETE", "/issues/{issue_number}/labels/{name}", write, inPull((*Pull).removeLabel))
	inRepo("GET", "/issues/{issue_number}/comments", read, inPull((*Pull).listComments))
	inRepo("POST", "/issues/{issue_number}/comments", write, inPull((*Pull).createComment))
	inRepo("PATCH", "/issues/comments/{comment_id}", write, inComment((*Comment).update))
	inRepo("DELETE", "/issues/comments/{comment_id}", write, inComment((*Comment).delete))
	inRepo("POST", "/issues/comments/{comment_id}/reactions", write, inComment((*Comment).react))

	inRepo("POST", "/git/refs", "contents=write", asWriter((*Repo).createRef))
	inRepo("DELETE", "/git/refs/{ref...}", "contents=write", asWriter((*Repo).deleteRef))
	inRepo("PUT", "/contents/{path...}", "contents=write", asWriter((*Repo).putContent))
	inRepo("POST", "/pulls", write, asWriter((*Repo).createPull))
	inRepo("PATCH", "/pulls/{pull_number}", write, asWriter((*Repo).updatePull))
	inRepo("POST", "/pulls/{pull_number}/reviews", write, withBody((*Repo).createReview))
	inRepo("PUT", "/pulls/{pull_number}/merge", "contents=write", asWriter((*Repo).mergePull))
	inRepo("GET", "/rulesets", "metadata=read", (*Repo).listRulesets)
	inRepo("POST", "/rulesets", "administration=write", asAdmin((*Repo).createRuleset))
	inRepo("DELETE", "/rulesets/{ruleset_id}", "administration=write", asAdmin((*Repo).deleteRuleset))

	inRepo("POST", "/check-runs/{check_run_id}/rerequest", "checks=write", (*Repo).rerequestCheckRun)
	inRepo("POST", "/check-runs", "checks=write", (*Repo).createCheckRun)
	inRepo("PATCH", "/check-runs/{check_run_id}", "checks=write", (*Repo).updateCheckRun)
	inRepo("GET", "/commits/{ref}", "contents=read", (*Repo).getCommit)
	inRepo("GET", "/commits/{ref}/check-runs", "checks=read", (*Repo).listCheckRuns)
	inRepo("GET", "/commits/{ref}/status", "statuses=read", (*Repo).getCombinedStatus)

	mux.Handle("POST /api/graphql", h.serveAPI("", h.queryReviewThreads))
	mux.Handle(apiRoot+"/", h.serveAPI("", func(*call) reply {
		return refuse(http.StatusNotImplemented, "The stand-in does not have this endpoint")
	}))
	mux.HandleFunc("GET /login/oauth/authorize", h.authorizeApp)
	mux.HandleFunc("POST /login/oauth/access_token", h.exchangeCode)
	mux.HandleFunc("POST /settings/apps/new", h.takeManifest)
	mux.HandleFunc("POST /organizations/{org}/settings/apps/new", h.takeManifest)
	mux.HandleFunc("GET /apps/"+appSlug+"/installations/new", showInstallation)
	mux.HandleFunc("GET "+lfsStorage, h.serveLFSObject)
	mux.HandleFunc("/", h.serveGit)
	return mux
}

// An endpoint answers one API call, with the hub locked.
type endpoint func(*call) reply

type call struct {
	*http.Request
	body   []byte
	header http.Header // of the reply
	// A call carries a user's token, a live installation token, or neither.
	user  *User
	token *token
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
	const docs = "https://docs.github.com/rest"
	return reply{status, object{"message": message, "documentation_url": docs, "status": strconv.Itoa(status)}}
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
	defer h.lockToWrite()()
	_, secret, _ := strings.Cut(c.Header.Get("Authorization"), " ")
	c.user = h.userTokens[secret]
	c.token = h.liveToken(secret)
	answer, limited := refuseOverLimit(c)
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
	record.Status = answer.status
	record.Injected = limited || fault.Status != 0
	record.Reply, _ = json.Marshal(answer.body) // maps of plain values always encode
	if !record.Injected {
		chargeQuota(c, &record)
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

// matches reports whether the value passes a filter, which the query need not have.
func (c *call) matches(filter, value string) bool {
	return c.query(filter) == "" || c.query(filter) == value
}

func (c *call) repoName() string { return c.PathValue("owner") + "/" + c.PathValue("repo") }

func (c *call) pageSize() int {
	size, _ := strconv.Atoi(c.query("per_page"))
	return min(cmp.Or(max(size, 0), 30), 100)
}

// link is one entry of a Link header: this request, with another value for one parameter.
func (c *call) link(rel, parameter string, value any) string {
	query := c.URL.Query()
	query.Set(parameter, fmt.Sprint(value))
	return fmt.Sprintf("<http://%s%s?%s>; rel=%q", c.Host, c.URL.EscapedPath(), query.Encode(), rel)
}

// page cuts out the page that c asks for, and links to the next and the last.
func page[T any](c *call, items []T) []T {
	size := c.pageSize()
	last := max(1, (len(items)+size-1)/size)
	current, _ := strconv.Atoi(c.query("page"))
	current = min(max(current, 1), last+1)
	if current < last {
		c.header.Set("Link", c.link("next", "page", current+1)+", "+c.link("last", "page", last))
	}
	// Never nil, which would be null in JSON.
	return append([]T{}, items[min((current-1)*size, len(items)):min(current*size, len(items))]...)
}
