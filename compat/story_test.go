package compat

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/bradleyfalzon/ghinstallation/v2"

	"github.com/handoff-gate/handoff/internal/fakehub"
)

// A world is the GitHub on which a release wrote its fixtures. Playing the story again rebuilds it exactly.
type world struct {
	hub   *fakehub.Hub
	repo  *fakehub.Repo
	pulls map[string]*fakehub.Pull
	group *fakehub.MergeGroup
	// comments holds the ids of those that a later step changes.
	comments map[string]int64

	agent, admin, maintainer, developer, stranger *fakehub.User
}

// A step is what people and agents do between two moments at which the App is idle.
type step func(*world)

// story must not change, since the fixtures hold its ids and commits. A later release may add steps at the end.
var story = []step{
	(*world).createRepository,
	func(w *world) {
		w.open("description", w.agent, everyField, files{"feature.txt": "A feature.\n"})
		w.open("edited", w.agent, "", files{"edited.txt": "Edited.\n"})
		w.comments["edited"] = w.pulls["edited"].AddComment(w.agent, block("brief: A first try."))
		w.open("deleted", w.agent, "", files{"feature.txt": "Forbidden.\n"})
		w.comments["deleted"] = w.pulls["deleted"].AddComment(w.agent, forbids("feature.txt"))
		w.open("earlier-head", w.agent, "", files{"earlier.txt": "It passes here.\n"})
		w.pulls["earlier-head"].AddComment(w.agent, block(""))
		w.open("approved-by-comment", w.agent, block(""), files{".github/workflows/a.yml": "on: push\n"})
		w.open("approved-by-button", w.agent, block(""), files{".github/workflows/b.yml": "on: push\n"})
		w.open("overridden", w.agent, block(""), files{"total.txt": "41\n"})
		w.open("fork", w.stranger, block(""), files{"fork.txt": "From a fork.\n"})
		w.open("queued", w.agent, block(""), files{"queued.txt": "Queued.\n"})
		w.open("merged", w.agent, block(""), files{"merged.txt": "Merged.\n"})
		w.open("note", w.agent, block(""), files{"note.txt": "A note.\n"})
		w.open("parked", w.agent, block(""), files{"parked.txt": "Parked.\n"})
		w.open("person", w.developer, "A person's work.", files{"person.txt": "By hand.\n"})
	},
	func(w *world) {
		check(w.pulls["edited"].EditComment(w.developer, w.comments["edited"], block("brief: Another's words.")))
		check(w.pulls["deleted"].DeleteComment(w.agent, w.comments["deleted"]))
		w.pulls["deleted"].AddComment(w.agent, block(""))
		must(w.repo.Push(fakehub.Commit{Branch: "earlier-head", Author: w.agent, Write: files{"total.txt": "40\n"}}))
		id := regexp.MustCompile(`\b[0-9a-f]{20}\b`).FindString(w.gate("approved-by-comment").Summary)
		w.pulls["approved-by-comment"].AddComment(w.maintainer, "/handoff approve "+id)
		check(w.repo.Press(w.maintainer, w.gate("approved-by-button").ID, "approve"))
		overridden := w.pulls["overridden"]
		overridden.AddComment(w.admin, "/handoff override "+overridden.Head()+" the total changes next week")
		w.pulls["fork"].AddComment(w.maintainer, "/handoff run "+w.pulls["fork"].Head())
	},
	func(w *world) { check(w.pulls["merged"].Merge(w.maintainer)) },
	func(w *world) { w.group = must(w.pulls["queued"].Enqueue(w.maintainer, false)) },
}

// lastMoments end every story. The release hears of each rule, but stops before it has applied either.
// GitHub no longer shows them, so only the stored webhooks can make them bind.
var lastMoments = []step{
	func(w *world) { w.postAndDelete("note", forbids("note.txt")) },
	func(w *world) { w.postAndDelete("parked", forbids("parked.txt")) },
}

type files = map[string]string

func block(fields string) string {
	return "```yaml handoff\nverification: [{name: unit, run: sh test.sh, result: passed}]\n" + fields + "\n```\n"
}

func forbids(path string) string { return block(`authority: {forbidden: ["edit:` + path + `"]}`) }

// everyField fills the fields of a receipt that the other pull requests leave empty.
const everyField = "```yaml handoff\n" + `id: feature-1
from: builder
to: reviewer
status: done
verification:
  - {name: unit, run: sh test.sh, result: passed}
  - {name: api, run: sh unit.sh, dir: api, result: passed}
  - {name: tool, run: no-such-tool, result: not_run}
claims: [{claim: The total is right., by: unit}]
` + "```\n"

// unitScript prints what Python's unittest does, so that its tests are counted.
const unitScript = `echo "test_total (t.T.test_total) ... ok"; echo
printf '%070d\n' 0 | tr 0 -
echo "Ran 1 test in 0.001s"; echo; echo OK
`

func (w *world) createRepository() {
	w.agent = w.hub.User("claude[bot]")
	w.admin = w.hub.User("admin")
	w.maintainer = w.hub.User("maintainer")
	w.developer = w.hub.User("developer")
	w.stranger = w.hub.User("stranger")
	w.repo = must(w.hub.Install("acme").AddRepo("shop"))
	w.repo.SetRole(w.admin, "admin")
	w.repo.SetRole(w.maintainer, "maintain")
	w.repo.SetRole(w.developer, "write")
	must(w.repo.Push(fakehub.Commit{Branch: fakehub.DefaultBranch, Author: w.admin, Write: files{
		".github/handoff.yml": "checks: {unit: sh test.sh}\n",
		"api/unit.sh":         unitScript,
		"test.sh":             "grep -x 42 total.txt\n",
		"total.txt":           "42\n",
	}}))
}

// open pushes a branch and opens its pull request. A stranger's branch is in a fork.
func (w *world) open(branch string, author *fakehub.User, body string, write files) {
	pull := fakehub.NewPull{Author: author, Branch: branch, Body: body}
	from := w.repo
	if author == w.stranger {
		from = w.repo.Fork(author)
		pull.Fork = from
	}
	must(from.Push(fakehub.Commit{Branch: branch, Author: author, Write: write}))
	w.pulls[branch] = must(w.repo.OpenPull(pull))
}

func (w *world) postAndDelete(name, text string) {
	pull := w.pulls[name]
	check(pull.DeleteComment(w.agent, pull.AddComment(w.agent, text)))
}

func (w *world) gate(name string) fakehub.CheckRun {
	if name == groupName {
		gate, _ := w.group.Gate()
		return gate
	}
	gate, _ := w.pulls[name].Gate()
	return gate
}

// groupName stands for the merge group, beside the names of the pull requests.
const groupName = "merge-group"

func newWorld(hub *fakehub.Hub) *world {
	hub.User("operator") // the App's owner would otherwise take an id at the App's first request
	return &world{hub: hub, pulls: map[string]*fakehub.Pull{}, comments: map[string]int64{}}
}

// play gives each step its own hour and its own range of ids.
func (w *world) play(number int, s step) {
	start := time.Date(2026, time.January, 5, 9, 0, 0, 0, time.UTC)
	w.hub.Pin(start.Add(time.Duration(number)*time.Hour), 5_000_000_000+int64(number)*1000)
	s(w)
}

// A write is a request by which the App changed something on GitHub.
type write struct {
	Method string          `json:"method"`
	Path   string          `json:"path"`
	Body   json.RawMessage `json:"body,omitempty"`
	// ID is that of the check run, comment or reaction.
	ID int64 `json:"id,omitempty"`
}

func idIn(reply []byte) int64 {
	var object struct{ ID int64 }
	_ = json.Unmarshal(reply, &object) // not every reply has one
	return object.ID
}

func writesIn(requests []fakehub.Request) []write {
	writes := []write{}
	for _, r := range requests {
		path, inRepo := strings.CutPrefix(r.URL.Path, "/api/v3/repos/")
		if inRepo && r.Method != http.MethodGet && r.Status < 300 {
			writes = append(writes, write{r.Method, path, bytes.TrimSpace(r.Body), idIn(r.Reply)})
		}
	}
	return writes
}

// replay rebuilds the world with no server: it plays each step, and then repeats what the release wrote after it.
func (w *world) replay(writesByStep [][]write) {
	told := len(writesByStep) - len(lastMoments)
	steps := append(story[:told:told], lastMoments...)
	for number, s := range steps {
		w.play(number, s)
		app := must(ghinstallation.New(http.DefaultTransport, fakehub.AppID, w.repo.Installation.ID, w.hub.PrivateKey))
		app.BaseURL = w.hub.APIURL
		for _, write := range writesByStep[number] {
			request := must(http.NewRequest(write.Method, w.hub.APIURL+"/repos/"+write.Path, bytes.NewReader(write.Body)))
			status, reply := send(&http.Client{Transport: app}, request)
			if status >= 300 || idIn(reply) != write.ID {
				panic(fmt.Sprintf("the stand-in no longer repeats the story: %s %s gave %d %s, want the id %d",
					write.Method, write.Path, status, reply, write.ID))
			}
		}
	}
}
