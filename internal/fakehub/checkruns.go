package fakehub

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"
)

// CheckState is what a check run shows at one moment.
type CheckState struct {
	Status, Conclusion   string
	Title, Summary, Text string
}

// State is the conclusion, or the status until there is one.
func (s CheckState) State() string { return cmp.Or(s.Conclusion, s.Status) }

// Passes reports whether the state satisfies a required check.
func (s CheckState) Passes() bool {
	return s.Conclusion == "success" || s.Conclusion == "neutral" || s.Conclusion == "skipped"
}

// CheckRun is a check run on a commit.
type CheckRun struct {
	ID, AppID     int64
	Name, HeadSHA string
	DetailsURL    string
	CheckState
	History     []CheckState // after each write, oldest first
	Annotations []Annotation
	Buttons     []string // the identifiers of its actions

	started, completed time.Time
}

// CheckRuns returns the App's check runs on every commit, oldest first.
func (r *Repo) CheckRuns() []CheckRun {
	defer r.hub.lockToRead()()
	var runs []CheckRun
	for _, run := range r.checkRuns {
		if run.AppID == AppID {
			runs = append(runs, *run)
		}
	}
	return runs
}

// CheckRun returns the App's newest check run of that name on the head.
func (p *Pull) CheckRun(name string) (CheckRun, bool) {
	defer p.repo.hub.lockToRead()()
	return p.repo.newestCheckRun(p.head, name)
}

// AddOtherAppsCheckRun puts another App's completed check run on the head.
func (p *Pull) AddOtherAppsCheckRun(appID int64, name, conclusion string) {
	p.AddCheckRun(appID, name, CheckState{Status: "completed", Conclusion: conclusion})
}

// AddCheckRun puts a check run of any App, in any state, on the head. Another App's slug is "app-ID".
func (p *Pull) AddCheckRun(appID int64, name string, state CheckState) {
	r := p.repo
	defer r.hub.lockToWrite()()
	run := r.newCheckRun(appID, p.head, state)
	run.Name = name
	run.completed = run.started
	r.emitCheckRun(r.hub.user("ci[bot]"), "completed", run)
}

func (r *Repo) newCheckRun(appID int64, sha string, state CheckState) *CheckRun {
	run := &CheckRun{ID: r.hub.newID(), AppID: appID, HeadSHA: sha, CheckState: state, started: time.Now()}
	r.checkRuns = append(r.checkRuns, run)
	return run
}

// Rerun presses "Re-run" on one of the App's completed check runs. The run itself stays as it is.
func (p *Pull) Rerun(by *User, name string) error {
	r := p.repo
	defer r.hub.lockToWrite()()
	run, _ := r.newestCheckRun(p.head, name)
	if run.Status != "completed" {
		return fmt.Errorf("rerun %q: the head has no completed check run of that name", name)
	}
	r.emitCheckRun(by, "rerequested", &run)
	return nil
}

// Press presses a button on one of the App's check runs, which need not be the newest.
func (r *Repo) Press(by *User, runID int64, identifier string) error {
	defer r.hub.lockToWrite()()
	run := find(r.checkRuns, func(run *CheckRun) bool { return run.ID == runID })
	if run == nil || !slices.Contains(run.Buttons, identifier) {
		return fmt.Errorf("press %q: check run %d has no such button", identifier, runID)
	}
	r.emit("check_run", by, object{
		"action": "requested_action", "check_run": r.checkRunJSON(run),
		"requested_action": object{"identifier": identifier},
	})
	return nil
}

// RerunAll presses "Re-run all checks" on the App's suite for the head.
func (p *Pull) RerunAll(by *User) {
	r := p.repo
	defer r.hub.lockToWrite()()
	r.emit("check_suite", by, object{"action": "rerequested", "check_suite": r.checkSuiteJSON(p.head, AppID)})
}

// newestCheckRun returns a copy of the App's.
func (r *Repo) newestCheckRun(sha, name string) (CheckRun, bool) {
	for _, run := range slices.Backward(r.checkRuns) {
		if run.AppID == AppID && run.HeadSHA == sha && run.Name == name {
			return *run, true
		}
	}
	return CheckRun{}, false
}

func (r *Repo) createCheckRun(c *call) reply {
	w, err := readCheckRunWrite(c)
	if err != nil {
		return invalid(err)
	}
	if w.Name == "" || w.HeadSHA == "" || r.resolve(w.HeadSHA) != w.HeadSHA {
		return invalid(fmt.Errorf("name %q and head_sha %q must be a name and a commit", w.Name, w.HeadSHA))
	}
	run := r.newCheckRun(AppID, w.HeadSHA, CheckState{Status: "queued"})
	w.apply(run)
	r.emitCheckRun(r.hub.bot, "created", run)
	if run.Status == "completed" {
		r.emitCheckRun(r.hub.bot, "completed", run)
	}
	return created(r.checkRunJSON(run))
}

func (r *Repo) updateCheckRun(c *call) reply {
	run := find(r.checkRuns, func(run *CheckRun) bool { return run.ID == c.number("check_run_id") })
	if run == nil {
		return notFound()
	}
	if run.AppID != AppID {
		return refuse(http.StatusForbidden, "The check run belongs to another App")
	}
	w, err := readCheckRunWrite(c)
	if err != nil {
		return invalid(err)
	}
	if run.Status == "completed" && w.Status != "" && w.Status != "completed" {
		return invalid(fmt.Errorf("check run %d is completed and cannot be reopened", run.ID))
	}
	w.apply(run)
	if w.Status == "completed" {
		r.emitCheckRun(r.hub.bot, "completed", run)
	}
	return ok(r.checkRunJSON(run))
}

func (r *Repo) rerequestCheckRun(c *call) reply {
	run := find(r.checkRuns, func(run *CheckRun) bool { return run.ID == c.number("check_run_id") })
	switch {
	case run == nil:
		return notFound()
	case run.AppID != AppID:
		return refuse(http.StatusForbidden, "The check run belongs to another App")
	case run.Status != "completed":
		return invalid(fmt.Errorf("check run %d has not completed", run.ID))
	}
	r.emitCheckRun(r.hub.bot, "rerequested", run)
	return created(object{})
}

func (r *Repo) listCheckRuns(c *call) reply {
	sha := r.resolve(c.PathValue("ref"))
	if sha == "" {
		return invalid(fmt.Errorf("no commit found for %s", c.PathValue("ref")))
	}
	var runs []*CheckRun
	seen := map[[2]string]bool{}
	for _, run := range slices.Backward(r.checkRuns) {
		app := strconv.FormatInt(run.AppID, 10)
		key := [2]string{app, run.Name}
		if run.HeadSHA != sha || (seen[key] && c.query("filter") != "all") {
			continue
		}
		seen[key] = true
		if c.matches("check_name", run.Name) && c.matches("status", run.Status) && c.matches("app_id", app) {
			runs = append(runs, run)
		}
	}
	return ok(object{"total_count": len(runs), "check_runs": each(page(c, runs), r.checkRunJSON)})
}

func (r *Repo) emitCheckRun(by *User, action string, run *CheckRun) {
	r.emit("check_run", by, object{"action": action, "check_run": r.checkRunJSON(run)})
}

func (r *Repo) checkRunJSON(run *CheckRun) object {
	url := fmt.Sprintf("%s/check-runs/%d", r.apiURL(), run.ID)
	suite := r.checkSuiteJSON(run.HeadSHA, run.AppID)
	return object{
		"id": run.ID, "node_id": nodeID("CR", run.ID), "name": run.Name, "head_sha": run.HeadSHA,
		"status": run.Status, "conclusion": nullable(run.Conclusion), "external_id": "",
		"started_at": timestamp(run.started), "completed_at": timestamp(run.completed),
		"url": url, "html_url": fmt.Sprintf("%s/runs/%d", r.htmlURL(), run.ID), "details_url": nullable(run.DetailsURL),
		"check_suite": suite, "app": suite["app"], "pull_requests": suite["pull_requests"],
		"output": object{
			"title": nullable(run.Title), "summary": nullable(run.Summary), "text": nullable(run.Text),
			"annotations_count": len(run.Annotations), "annotations_url": url + "/annotations",
		},
	}
}

// checkSuiteJSON leaves out pull requests from forks, as GitHub does.
func (r *Repo) checkSuiteJSON(sha string, appID int64) object {
	id, _ := strconv.ParseInt(sha[:10], 16, 64) // one suite for each commit and App
	suite := object{"id": id + appID, "head_sha": sha, "head_branch": nil, "app": r.hub.appJSON(appID)}
	repo := object{"id": r.ID, "name": r.Name, "url": r.apiURL()}
	pulls := []object{}
	for _, p := range r.pulls {
		if p.head == sha && p.from == r && p.closed.IsZero() {
			suite["head_branch"] = p.branch
			pulls = append(pulls, object{
				"id": p.id, "number": p.Number, "url": p.apiURL(),
				"head": object{"ref": p.branch, "sha": p.head, "repo": repo},
				"base": object{"ref": p.base, "sha": p.baseSHA, "repo": repo},
			})
		}
	}
	suite["pull_requests"] = pulls
	return suite
}
