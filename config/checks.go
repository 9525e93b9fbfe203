package config

import (
	"path"
	"path/filepath"
	"strings"

	"github.com/handoff-gate/handoff/internal/action"
	"github.com/handoff-gate/handoff/internal/yamldoc"
)

// MaxChecks is how many checks a policy may have.
const MaxChecks = 20

// turnsChecksOff recognises `checks: {}` and `checks: []`. A key with no value keeps the default.
func turnsChecksOff(n *yamldoc.Node) bool {
	return n.Key == "checks" && (n.Kind == yamldoc.Mapping || n.Kind == yamldoc.List)
}

func (d *policyDecoder) checks(n *yamldoc.Node, p *Policy) {
	entries := d.Entries(n)
	if len(entries) > MaxChecks {
		d.Fail(n, `"checks" has %d checks; the limit is %d`, len(entries), MaxChecks)
	}
	for _, entry := range entries {
		check := Check{Name: entry.Key}
		if entry.Kind != yamldoc.Mapping {
			check.Run = d.required(entry)
			p.Checks = append(p.Checks, check)
			continue
		}
		var globs []string
		d.Object(entry, yamldoc.Fields{
			"run":   yamldoc.Set(&check.Run, d.required),
			"dir":   yamldoc.Set(&check.Dir, d.folder),
			"paths": yamldoc.Each(&globs, d.glob),
		})
		if check.Run == "" || strings.TrimSpace(check.Name) == "" {
			d.Fail(entry, `a check needs a name and a "run"`)
		}
		p.Checks = append(p.Checks, check)
		if len(globs) > 0 {
			if p.CheckPaths == nil {
				p.CheckPaths = map[string][]string{}
			}
			p.CheckPaths[check.Name] = globs
		}
	}
}

func (d *policyDecoder) folder(n *yamldoc.Node) string {
	dir := path.Clean(strings.ReplaceAll(d.required(n), `\`, "/"))
	if !filepath.IsLocal(dir) {
		d.Fail(n, `"dir" must be a folder of the repository, relative to its root`)
	}
	if dir == "." {
		return ""
	}
	return dir
}

// glob is written as in an `edit:` rule.
func (d *policyDecoder) glob(n *yamldoc.Node) string {
	glob := d.required(n)
	d.globs += action.Patterns("edit:" + glob)
	if d.globs > maxGlobs {
		d.Fail(n, "more than %d globs", maxGlobs)
	} else if err := action.ValidateStrict("edit:" + glob); err != nil {
		d.Fail(n, "%v", err)
	}
	return glob
}
