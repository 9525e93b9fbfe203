package app

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/handoff-gate/handoff/internal/fakehub"
)

// The commands by which people and agents act on GitHub.

const scenarioAgent = "claude[bot]"

func (s *scenario) parse(flags *flag.FlagSet, args []string, least, most int) []string {
	s.ts.Check(flags.Parse(args))
	if flags.NArg() < least || flags.NArg() > most {
		s.ts.Fatalf("want %d to %d arguments, got %q", least, most, flags.Args())
	}
	return append(flags.Args(), make([]string, most-flags.NArg())...)
}

func (s *scenario) arguments(args []string, least, most int) []string {
	return s.parse(new(flag.FlagSet), args, least, most)
}

func (s *scenario) number(text string) int {
	n, err := strconv.Atoi(text)
	s.ts.Check(err)
	return n
}

var scenarioVariable = regexp.MustCompile(`\$(HEAD|BASE|OLD|KEY_FILE|DATA_DIR|SECRET|ID|HUB|REGISTRY)\b`)

// text reads a file, expanding only the scenario's variables so that shell scripts keep theirs.
func (s *scenario) text(file string) string {
	if file == "" {
		return ""
	}
	return scenarioVariable.ReplaceAllStringFunc(s.ts.ReadFile(file), func(name string) string { return s.ts.Getenv(name[1:]) })
}

func (s *scenario) files(dir string) map[string]string {
	files := map[string]string{}
	if dir == "" {
		return files
	}
	s.ts.Check(fs.WalkDir(os.DirFS(s.ts.MkAbs(dir)), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path] = s.text(dir + "/" + path)
		}
		return err
	}))
	return files
}

func (s *scenario) install(args []string) {
	owner, name, _ := strings.Cut(s.arguments(args, 1, 1)[0], "/")
	var installation *fakehub.Installation
	if name == ".github" {
		installation = s.repo.Installation
	} else {
		installation = s.hub.Install(owner)
	}
	repo, err := installation.AddRepo(name)
	s.ts.Check(err)
	for login, role := range map[string]string{"admin": "admin", "maintainer": "maintain", "developer": "write", "triager": "triage"} {
		repo.SetRole(s.hub.User(login), role)
	}
	s.repo, s.repos = repo, append(s.repos, repo)
	s.push([]string{"main", "base"})
}

// repository adds one for a submodule to name, and leaves the current one as it is.
func (s *scenario) repository(args []string) {
	var flags flag.FlagSet
	public := flags.Bool("public", false, "")
	c := fakehub.Commit{Branch: fakehub.DefaultBranch, Author: s.hub.User("maintainer"), Pin: map[string]string{}}
	flags.Func("pin", "", func(pin string) error { path, sha, _ := strings.Cut(pin, "="); c.Pin[path] = sha; return nil })
	args = s.parse(&flags, args, 3, 3)
	owner, name, _ := strings.Cut(args[0], "/")
	installation := s.repo.Installation
	if !strings.HasPrefix(s.repo.FullName(), owner+"/") {
		installation = s.hub.Install(owner)
	}
	repo, err := installation.AddRepo(name)
	s.ts.Check(err)
	if *public {
		repo.Publish()
	}
	c.Write = s.files(args[1])
	sha, err := repo.Push(c)
	s.ts.Check(err)
	s.ts.Setenv(args[2], sha)
	// The tip differs from the commit that scripts pin.
	_, err = repo.Push(fakehub.Commit{Branch: c.Branch, Author: c.Author, Write: map[string]string{"later.txt": "later\n"}})
	s.ts.Check(err)
}

func (s *scenario) policy(args []string) {
	var flags flag.FlagSet
	name := flags.String("as", "handoff.yml", "")
	args = s.parse(&flags, args, 1, 1)
	s.commit(fakehub.Commit{
		Branch: "main", Author: s.hub.User("maintainer"),
		Write: map[string]string{".github/" + *name: s.text(args[0])},
	})
}

func (s *scenario) forcePush(args []string) { s.push(append([]string{"-force"}, args...)) }

func (s *scenario) push(args []string) {
	var flags flag.FlagSet
	c := fakehub.Commit{Rename: map[string]string{}, Pin: map[string]string{}}
	by := flags.String("by", "developer", "")
	flags.Func("pusher", "", func(login string) error { c.Pusher = s.hub.User(login); return nil })
	filler := flags.Int("filler", 0, "")
	message := flags.String("message", "", "")
	lfs, pointers := flags.String("lfs", "", ""), flags.String("pointers", "", "")
	flags.BoolVar(&c.Force, "force", false, "")
	flags.Func("rm", "", func(path string) error { c.Delete = append(c.Delete, path); return nil })
	flags.Func("pin", "", func(pin string) error { path, sha, _ := strings.Cut(pin, "="); c.Pin[path] = sha; return nil })
	flags.Func("mv", "", func(paths string) error { from, to, _ := strings.Cut(paths, "="); c.Rename[from] = to; return nil })
	args = s.parse(&flags, args, 1, 2)
	c.Branch, c.Author, c.Message, c.Write = args[0], s.hub.User(*by), s.text(*message), s.files(args[1])
	for name, content := range s.files(*lfs) {
		s.ts.Check(s.repo.UploadLFS(content))
		c.Write[name] = fakehub.LFSPointer(content)
	}
	for name, content := range s.files(*pointers) {
		c.Write[name] = fakehub.LFSPointer(content)
	}
	for i := range *filler {
		c.Write[fmt.Sprintf("filler/%d/%d.txt", i/100, i)] = "filler\n"
	}
	s.commit(c)
}

func (s *scenario) commit(c fakehub.Commit) {
	repo, branch := s.locate(c.Branch)
	c.Branch = branch
	sha, err := repo.Push(c)
	s.ts.Check(err)
	if repo == s.repo && branch == fakehub.DefaultBranch {
		s.ts.Setenv("BASE", sha)
		return
	}
	s.ts.Setenv("OLD", s.ts.Getenv("HEAD"))
	s.ts.Setenv("HEAD", sha)
}

// locate resolves BRANCH, or OWNER:BRANCH in a fork.
func (s *scenario) locate(name string) (*fakehub.Repo, string) {
	if owner, branch, ok := strings.Cut(name, ":"); ok {
		return s.repo.Fork(s.hub.User(owner)), branch
	}
	return s.repo, name
}

func (s *scenario) openPull(args []string) {
	var flags flag.FlagSet
	by, body := flags.String("by", scenarioAgent, ""), flags.String("body", "", "")
	at := flags.String("at", "", "")
	draft := flags.Bool("draft", false, "")
	args = s.parse(&flags, args, 1, 2)
	if args[1] != "" {
		s.push([]string{"-by", *by, args[0], args[1]})
	}
	from, branch := s.locate(args[0])
	if *at != "" {
		s.ts.Check(from.Branch(s.hub.User(*by), branch, *at))
	}
	pull, err := s.repo.OpenPull(fakehub.NewPull{
		Author: s.hub.User(*by), Fork: from, Branch: branch, Body: s.text(*body), Draft: *draft,
	})
	s.ts.Check(err)
	s.pull = scenarioPull{pull, s.repo, *by}
	s.pulls = append(s.pulls, s.pull)
}

func (s *scenario) usePull(args []string) {
	s.pull = s.pulls[s.number(s.arguments(args, 1, 1)[0])-1]
	s.repo = s.pull.repo
	s.ts.Setenv("HEAD", s.pull.Head())
}

// actor reads the -by flag, whose default is the pull request's author.
func (s *scenario) actor(flags *flag.FlagSet, args []string, count int) (*fakehub.User, []string) {
	by := flags.String("by", s.pull.author, "")
	args = s.parse(flags, args, count, count)
	return s.hub.User(*by), args
}

func (s *scenario) describe(args []string) {
	by, args := s.actor(new(flag.FlagSet), args, 1)
	s.pull.Describe(by, s.text(args[0]))
}

func (s *scenario) later([]string) { s.hub.Advance(time.Second) }

func (s *scenario) markDraft([]string) { s.pull.SetDraft(s.hub.User(s.pull.author), true) }
func (s *scenario) markReady([]string) { s.pull.SetDraft(s.hub.User("maintainer"), false) }

func (s *scenario) closePull([]string)  { s.pull.Close(s.hub.User("maintainer")) }
func (s *scenario) reopenPull([]string) { s.ts.Check(s.pull.Reopen(s.hub.User("maintainer"))) }

func (s *scenario) comment(args []string) {
	var flags flag.FlagSet
	times, crlf := flags.Int("times", 1, ""), flags.Bool("crlf", false, "")
	by, args := s.actor(&flags, args, 1)
	body := s.text(args[0])
	if *crlf {
		body = strings.ReplaceAll(body, "\n", "\r\n")
	}
	for range *times {
		s.commentID = s.pull.AddComment(by, body)
	}
}

func (s *scenario) editComment(args []string) {
	var flags flag.FlagSet
	times := flags.Int("times", 1, "")
	by, args := s.actor(&flags, args, 1)
	for i := range *times {
		s.ts.Check(s.pull.EditComment(by, s.commentID, s.text(args[0])+strings.Repeat(".", i%2)))
	}
}

func (s *scenario) deleteComment(args []string) {
	var flags flag.FlagSet
	report := flags.Bool("report", false, "")
	by, _ := s.actor(&flags, args, 0)
	id := s.commentID
	if *report {
		ours, err := s.ourComment()
		s.ts.Check(err)
		id = ours.ID
	}
	s.ts.Check(s.pull.DeleteComment(by, id))
}

func (s *scenario) rerun(args []string) {
	if name := s.arguments(args, 0, 1)[0]; name != "" {
		s.ts.Check(s.pull.Rerun(s.hub.User("maintainer"), name))
		return
	}
	s.pull.RerunAll(s.hub.User("maintainer"))
}

func (s *scenario) otherApp(args []string) {
	args = s.arguments(args, 2, 3)
	app := fakehub.AppID + 1
	if len(args) == 3 && args[2] == "github-actions" {
		app = fakehub.ActionsAppID
	}
	s.pull.AddOtherAppsCheckRun(app, args[0], args[1])
}

// maintainer reads the -by flag of what a maintainer usually does.
func (s *scenario) maintainer(flags *flag.FlagSet, args []string, count int) (*fakehub.User, []string) {
	by := flags.String("by", "maintainer", "")
	args = s.parse(flags, args, count, count)
	return s.hub.User(*by), args
}

func (s *scenario) merge(args []string) error {
	var flags flag.FlagSet
	anyway := flags.Bool("anyway", false, "")
	by, _ := s.maintainer(&flags, args, 0)
	if *anyway {
		return s.pull.MergeAnyway(by)
	}
	return s.pull.Merge(by)
}
