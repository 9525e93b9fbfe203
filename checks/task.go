package checks

import "slices"

// A Task is work that Codex did in a copy of its own, and reported in a reply. It is pushed
// only if someone asks for that, and then usually as another commit than the reply names.
type Task struct {
	// Commits are those that the reply says it made.
	Commits []string `json:"commits,omitempty"`
	// Paths are the files that the reply cites. Its links are to Linked, usually the head that it started from.
	Paths  []string `json:"paths,omitempty"`
	Linked string   `json:"linked,omitempty"`
}

// Counted returns the thread without the replies whose work is not in the pull request.
// A reply whose work is there counts as written at the head that brought it.
func Counted(facts Facts) []Revision {
	counted, _ := history{facts}.splitByWork()
	return counted
}

func (h history) splitByWork() (counted, unpushed []Revision) {
	for _, revision := range h.Thread {
		switch {
		case revision.Task == nil:
			counted = append(counted, revision)
		case h.holdsWork(h.head(), revision):
			counted = append(counted, h.movedToWork(revision))
		default:
			unpushed = append(unpushed, revision)
		}
	}
	return counted, unpushed
}

func (h history) movedToWork(reply Revision) Revision {
	later := h.Heads[max(0, h.position(reply.Head)):]
	first := slices.IndexFunc(later, func(head string) bool {
		snapshot, known := h.Earlier[head]
		return known && h.holdsWork(snapshot, reply)
	})
	reply.Head = h.Pull.Head
	if first >= 0 {
		reply.Head = later[first]
	}
	reply.Task = nil // it is an ordinary handoff from here on
	if reply.Handoff != nil && !h.Earlier[reply.Handoff.Commit].Ours {
		handoff := *reply.Handoff
		handoff.Commit = "" // it was pushed under another name
		reply.Handoff = &handoff
	}
	return reply
}

// holdsWork reports whether the work that a reply describes is in the pull request, as of one of its heads.
func (h history) holdsWork(head Snapshot, reply Revision) bool {
	task := reply.Task
	holds := func(name string) bool {
		commit := h.Earlier[name]
		return commit.Ours && !h.precedes(head.Commit, commit.Commit)
	}
	if len(task.Commits) > 0 && all(task.Commits, holds) {
		return true
	}
	start, known := h.Earlier[reply.Head]
	if !known {
		return false
	}
	if linked := h.Earlier[task.Linked]; linked.Ours {
		if h.precedes(start.Commit, linked.Commit) {
			return holds(task.Linked) // it was pushed after the reply, so it is the work itself
		}
		start = linked
	}
	changed := paths(difference(start.Patch, head.Patch))
	if len(task.Paths) == 0 {
		return len(task.Commits) == 0 && len(changed) > 0
	}
	// A reply also cites files that it only read, and another push may touch one of those that it wrote.
	arrived := filter(task.Paths, func(path string) bool { return slices.Contains(changed, path) })
	return 2*len(arrived) > len(task.Paths)
}
