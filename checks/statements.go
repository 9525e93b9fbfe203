package checks

import (
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/statement"
)

// Stating returns the revisions whose statements are compared with git: the description, and the latest handoff.
func Stating(thread []Revision) (revisions []*Revision) {
	latest := Latest(thread)
	for i := range thread {
		revision := &thread[i]
		isDescription := revision.Place == 0 && !revision.Withdrawn
		if revision.Handoff != nil && (isDescription || revision == latest) {
			revisions = append(revisions, revision)
		}
	}
	return revisions
}

// A fact is what git says about one statement.
type fact struct {
	status StatementStatus
	// found is a clause. paths are the changed files that contradict the statement, if it is such files that do.
	found string
	paths []string
}

func confirmed(found string) fact  { return fact{status: StatementConfirmed, found: found} }
func notChecked(found string) fact { return fact{status: StatementNotChecked, found: found} }
func contradicted(found string, paths ...string) fact {
	return fact{status: StatementContradicted, found: found, paths: paths}
}

// mergeFacts confirms the whole only if every part is confirmed.
func mergeFacts(facts []fact) fact {
	for _, status := range []StatementStatus{StatementContradicted, StatementNotChecked} {
		if i := slices.IndexFunc(facts, func(f fact) bool { return f.status == status }); i >= 0 {
			return facts[i]
		}
	}
	var found []string
	for _, f := range facts {
		found = appendNew(found, f.found)
	}
	return confirmed(strings.Join(found, "; "))
}

func judgeStatements(d *decision) {
	for _, revision := range Stating(d.facts.Thread) {
		for _, said := range revision.Handoff.Statements {
			isShown := func(s Statement) bool { return s.Text == said.Statement }
			if slices.ContainsFunc(d.verdict.Statements, isShown) {
				continue
			}
			f := d.compareStatement(said.Statement, revision)
			d.verdict.Statements = append(d.verdict.Statements, Statement{said.Statement, f.status, f.found})
			if f.status == StatementContradicted {
				d.add(finding{
					code: statementContradicted, subject: said.Statement,
					title: "Said " + brief(said.Statement) + "; " + f.found,
					message: "In " + revision.Source + ", the author says " + code(said.Statement) +
						", but " + f.found + ".",
					fix: "Correct that sentence, or undo the change that contradicts it.",
				})
			}
		}
	}
}

func (d *decision) compareStatement(text string, revision *Revision) fact {
	if len(d.facts.Gaps) > 0 {
		return notChecked("not all of the change could be read")
	}
	var facts []fact
	for _, clause := range statement.Parse(text) {
		for _, s := range clause.Statements {
			f := d.compare(s)
			if f.status == StatementConfirmed && s.IsLoose {
				f.status = StatementNotChecked
			}
			if f.status == StatementContradicted && !d.isAnswerableFor(revision, f.paths) {
				f = notChecked("it may be about only a part of this pull request, in which " + f.found)
			}
			facts = append(facts, f)
		}
	}
	if !statement.IsWhole(text) {
		facts = append(facts, notChecked(""))
	}
	return mergeFacts(facts)
}

// isAnswerableFor reports whether a text can have been about the files: they changed before it was
// written and, for a later handoff, after the one before it.
func (d *decision) isAnswerableFor(revision *Revision, files []string) bool {
	written := d.history.writtenAt(revision).Patch
	own := written
	isWhole := d.history.describesHead(revision)
	for _, earlier := range d.history.validRevisions() {
		then := d.history.writtenAt(earlier).Patch
		if earlier.Place < revision.Place && len(then) > 0 && patchDigest(then) != patchDigest(written) {
			own = changedSince(then, own)
			isWhole = false
		}
	}
	// Only a change that is still the same is known to have contradicted it then.
	own = changedSince(changedSince(d.facts.Patch, own), own)
	return isWhole || slices.ContainsFunc(own, func(c Change) bool { return slices.Contains(files, c.Path) })
}

func (d *decision) compare(s statement.Statement) fact {
	switch s.Kind {
	case statement.Only:
		return d.compareOnly(s.Subjects)
	case statement.FileCount:
		return d.compareFileCount(s.Count)
	case statement.Added:
		return d.compareAddedTests(s)
	}
	var facts []fact
	for _, subject := range s.Subjects {
		facts = append(facts, d.compareSubject(s.Kind, subject))
	}
	if len(facts) == 0 {
		return notChecked("")
	}
	return mergeFacts(facts)
}

func (d *decision) compareSubject(kind statement.Kind, subject statement.Subject) fact {
	switch subject.Class {
	case statement.Opaque:
		return notChecked("")
	case statement.Tests, statement.ExistingTests:
		return d.compareTests(kind, subject)
	case statement.Dependencies, statement.RuntimeDependencies:
		return d.compareDependencies(kind, subject.Class)
	case statement.PublicAPI, statement.API, statement.Compatibility:
		return d.compareAPI(kind, subject.Class)
	default:
		return d.compareFiles(kind, subject)
	}
}
