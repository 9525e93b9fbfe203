package runner

import (
	"strings"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/git"
)

// refFiles returns the files that give a checkout the branches that the author's clone has.
// They are added for each step, because runs of different branches share a checkout and its setup.
func (a *activeRun) refFiles(tree *checkout, step checks.Step) map[string]string {
	refs := a.run.Refs
	if refs.BaseBranch == "" { // an earlier release may have queued the run
		refs.BaseBranch = step.BaseBranch
		refs.Base = step.Base
	}
	files := map[string]string{}
	base := refs.BaseBranch
	if git.IsBranchName(base) && refs.Base != "" {
		files[".git/refs/heads/"+base] = refs.Base
		files[".git/refs/remotes/origin/"+base] = refs.Base
		files[".git/refs/remotes/origin/HEAD"] = "ref: refs/remotes/origin/" + base
		if given := a.source.GivenBase; strings.HasSuffix(given, "/"+base) && git.IsBranchName(given) {
			files[".git/refs/remotes/"+strings.TrimPrefix(given, "refs/remotes/")] = refs.Base
		}
	}
	// A user who works on main itself compares it with origin/main.
	worksOnBase := refs.Branch == base && a.source.GivenBase != ""
	if git.IsBranchName(refs.Branch) && (worksOnBase || !hidesBase(refs.Branch, base)) {
		head := strings.TrimSpace(string(tree.read(".git/HEAD")))
		files[".git/HEAD"] = "ref: refs/heads/" + refs.Branch
		files[".git/refs/heads/"+refs.Branch] = head
		if !worksOnBase {
			files[".git/refs/remotes/origin/"+refs.Branch] = head
		}
	}
	for name := range files {
		files[name] += "\n"
	}
	return files
}

// hidesBase reports whether a branch would take one of the base's names, as a fork's main does.
// A check that compares the work with the base would then find no change.
func hidesBase(branch, base string) bool {
	within := func(name, folder string) bool { return strings.HasPrefix(name+"/", folder+"/") }
	return within(branch, base) || within(base, branch) || within(branch, "origin") || within(branch, "HEAD")
}
