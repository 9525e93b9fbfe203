package gather_test

import (
	"fmt"
	"os"
	"os/exec"
	"reflect"
	"strings"
	"testing"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/gather"
	"github.com/handoff-gate/handoff/internal/git"
)

// gitBranch commits what one script makes to main, and what another makes to a branch. `put FILE` writes a file.
func gitBranch(t *testing.T, base, head string) (gather.Git, checks.Facts) {
	t.Helper()
	cmd := exec.Command("sh", "-ec", `put() { mkdir -p "$(dirname "$1")"; echo "${2:-x}" >>"$1"; }
		save() { git add -A; git commit -q --allow-empty -m change; }
		git init -q -b main; `+base+"\nsave; git checkout -q -b work; "+head+"\nsave; git rev-parse main work")
	cmd.Dir = t.TempDir()
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=/dev/null", "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=a", "GIT_AUTHOR_EMAIL=a@example.com", "GIT_COMMITTER_NAME=a", "GIT_COMMITTER_EMAIL=a@example.com",
	}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	repo, err := git.Open(t.Context(), cmd.Dir)
	if err != nil {
		t.Fatal(err)
	}
	commits := strings.Fields(string(out))
	return gather.Git{Repo: repo, Base: commits[0], Scan: &gather.Scan{}}, checks.Facts{Pull: checks.Pull{Head: commits[1]}}
}

func gatherGit(t *testing.T, g gather.Git, facts checks.Facts) checks.Facts {
	t.Helper()
	if err := g.Gather(t.Context(), &facts); err != nil || facts.Unreadable != "" {
		t.Fatalf("%v; unreadable: %q", err, facts.Unreadable)
	}
	return facts
}

func TestGitFindsAliases(t *testing.T) {
	for name, c := range map[string]struct{ base, head, want string }{
		"file":         {"put docs/r; ln -s docs/r AGENTS.md", "put docs/r; put other", "docs/r:[AGENTS.md]"},
		"folder":       {"put real/a/1; ln -s real db", "put real/a/2", "real/a/2:[db/a/2]"},
		"chain":        {"put c; ln -s c b; ln -s b a", "put c", "c:[a b]"},
		"nested":       {"put b/x; put d/f; ln -s b a; ln -s ../d b/c", "put d/f", "d/f:[a/c/f b/c/f]"},
		"dot dot":      {"put a/b/x; put a/f; ln -s a/b d; ln -s d/../f l", "put a/f", "a/f:[l]"},
		"other case":   {"put docs/r; ln -s DOCS/R l", "put docs/r", "docs/r:[l]"},
		"dangling":     {"ln -s docs/r l", "put docs/r", "docs/r:[l]"},
		"link removed": {"put r; ln -s r l", "put r; rm l", "r:[l]"},
		"link added":   {"put d/ci.yml", "ln -s d .github", ".github:[.github/ci.yml]"},
		"link moved":   {"put x/f; put y/f; ln -s x d; ln -s d/f l", "rm d; ln -s y d", "d:[d/f l]"},
		"base moved on": {
			"put r", "git checkout -q main; ln -s r l; save; git checkout -q work; put r", "r:[l]",
		},
		"two folders": {"put a/f; put b/g; ln -s ../b a/b; ln -s ../a b/a", "put a/f", "a/f:[a/b/a/f b/a/f]"},
		"no target":   {"put s/t/f; ln -s .. s/t/up; ln -s . root; ln -s /s abs; ln -s ../s out; ln -s o o", "put s/f", ""},
	} {
		t.Run(name, func(t *testing.T) {
			g, facts := gitBranch(t, c.base, c.head)
			facts = gatherGit(t, g, facts)
			if got := fmt.Sprint(facts.Aliases); got != "map["+c.want+"]" || facts.Gaps != nil {
				t.Errorf("got %s and gaps %v", got, facts.Gaps)
			}
		})
	}
}

func TestGitReportsTooManyAliasesAsAGap(t *testing.T) {
	g, facts := gitBranch(t, `put d0/f; ln -s d0/f AGENTS.md`,
		`put d0/f; for i in $(seq 20); do mkdir d$i; ln -s ../d$((i-1)) d$i/a; ln -s ../d$((i-1)) d$i/b; done`)
	facts = gatherGit(t, g, facts)
	if len(facts.Gaps) != 1 || facts.Aliases["d0/f"][0] != "AGENTS.md" {
		t.Errorf("gaps: %v", facts.Gaps)
	}
}

func TestGitReadsTheRestBesideAHugeFile(t *testing.T) {
	const small = `put db/1.sql; put z.txt "token = ghp_$(echo 8Zq3LmT0vXc7RbN2yKd9WsF4hJp6GaE1uQo5)"; `
	g, facts := gitBranch(t, "put db/1.sql", small)
	alone := gatherGit(t, g, facts)
	g, facts = gitBranch(t, "put db/1.sql", small+"head -c 54000000 /dev/zero >big.bin")
	facts = gatherGit(t, g, facts)
	if len(facts.Patch) != 3 || !reflect.DeepEqual(facts.Patch[1:], alone.Patch) {
		t.Errorf("got %v, want big.bin and %v", facts.Patch, alone.Patch)
	}
	if len(facts.Gaps) != 1 || !strings.Contains(facts.Gaps[0].Cause, "big.bin") {
		t.Errorf("gaps: %v", facts.Gaps)
	}
	if len(facts.Secrets) != 1 || g.Scan.Range != "" {
		t.Errorf("found %v, and kept the scan as %q", facts.Secrets, g.Scan.Range)
	}
}

func TestGitCountsAHugeWorkflowAsChangingPermissions(t *testing.T) {
	g, facts := gitBranch(t, "true", "mkdir -p .github/workflows; head -c 1100000 /dev/zero >.github/workflows/a.yml")
	if facts = gatherGit(t, g, facts); !facts.Patch[0].Permissions {
		t.Errorf("got %+v", facts.Patch)
	}
}

func TestGitSeesAPolicyRepairUnderBothNames(t *testing.T) {
	const yml, yaml, valid = " .github/handoff.yml ", " .github/handoff.yaml ", "'mode: report'; "
	for _, c := range []struct {
		base, head string
		want       bool
	}{
		{"put" + yaml, "rm" + yaml + "; put" + yaml + valid, true},
		{"put" + yaml, "rm" + yaml, true},
		{"put" + yaml, "put" + yml + valid, true},
		{"put" + yaml, "put" + yaml, false},
		{"put" + yml, "put" + yaml + valid, false},
		{"put" + yml, "mv" + yml + yaml, false},
		{"put" + yml + "; put" + yaml, "rm" + yml, false},
		{"put" + yml, "put other", false},
	} {
		g, facts := gitBranch(t, c.base, c.head)
		facts.BrokenPolicy = &checks.BrokenPolicy{}
		if got := gatherGit(t, g, facts).BrokenPolicy.Repaired; got != c.want {
			t.Errorf("%s, then %s: repaired is %t", c.base, c.head, got)
		}
	}
}

func TestGitSkipsSecretsThatTheBaseHolds(t *testing.T) {
	const values = `hash() { echo $1 | git hash-object --stdin; }; token() { echo "gh""p_$(hash $1 | cut -c1-30)QzXwVu"; }
		key() { echo "-----BEGIN ""PRIVATE KEY-----"; hash 0; hash $1; echo "-----END ""PRIVATE KEY-----"; }
		`
	const base = values + `put a.py "T = '$(token 1)'"; key 1 >key.pem; for i in $(seq 60); do token old$i; done >many`
	for name, c := range map[string]struct{ head, want string }{
		"requoted":        {`echo "T = \"$(token 1)\"" >a.py`, ""},
		"moved":           {`rm a.py; put b.js "use($(token 1))"`, ""},
		"indented key":    {`key 1 | sed 's/^/  /' >k.yml`, ""},
		"key on one line": {`key 1 | sed 's/$/\\n/' | tr -d '\n' >k.json`, ""},
		"another key":     {`key 2 >k.pem`, "k.pem"},
		"beside an old":   {`put a.py "U = '$(token 1)', '$(token 2)'"`, "a.py"},
		"added twice":     {`put b "$(token 2)"; save; put c "$(token 2)"`, "b c"},
		"after many old":  {`sed -i 's/^/x /' many; put z "$(token 2)"`, "z"},
	} {
		g, facts := gitBranch(t, base, c.head)
		var got []string
		for _, secret := range gatherGit(t, g, facts).Secrets {
			got = append(got, secret.Path)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
