package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/action"
	"github.com/handoff-gate/handoff/internal/yamldoc"
)

const maxGlobs = 200

// A PolicyError says why a policy is invalid.
type PolicyError struct {
	// Line counts from 1.
	Line  int
	Cause string
}

func (e *PolicyError) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Cause) }

// ParsePolicy reads a policy file. What the file leaves out keeps its default.
// Any error is a *PolicyError.
func ParsePolicy(data []byte) (Policy, error) {
	root, fault := yamldoc.Parse(data)
	if fault != nil {
		return Policy{}, &PolicyError{fault.Line, fault.Cause}
	}
	var d policyDecoder
	p := DefaultPolicy()
	d.Object(root, yamldoc.Fields{
		"version":         func(n *yamldoc.Node) { d.Version(n) },
		"mode":            yamldoc.Set(&p.Mode, d.OneOf("enforce", "report")),
		"require_handoff": func(n *yamldoc.Node) { d.requireHandoff(n, &p) },
		"agents":          yamldoc.Each(&p.Agents, d.login),
		"approvers":       yamldoc.Each(&p.Approvers, d.login),
		"self_approval":   yamldoc.Set(&p.SelfApproval, d.OneOf("button", "never", "always")),
		"checks":          func(n *yamldoc.Node) { d.checks(n, &p) },
		"ci":              yamldoc.Set(&p.CI, d.table(d.required)),
		"notify":          yamldoc.Set(&p.Notify, d.table(d.required)),
		"forbidden":       yamldoc.Every(&p.Forbidden, d.action),
		"needs_approval":  yamldoc.Every(&p.NeedsApproval, d.action),
		"findings":        yamldoc.Set(&p.Findings, d.table(d.level)),
		"sandbox":         func(n *yamldoc.Node) { d.sandbox(n, &p.Sandbox) },

		"manual_claims":       yamldoc.Set(&p.ManualClaims, d.OneOf("review", "notice")),
		"review_approves":     yamldoc.Each(&p.ReviewApproves, d.findingCode),
		"deploy_environments": yamldoc.Each(&p.DeployEnvironments, d.Text),
		"probes":              func(n *yamldoc.Node) { d.probes(n, &p.Probes) },
		"on_block":            yamldoc.Set(&p.OnBlock, d.onBlock),
	})
	if p.Checks == nil && slices.ContainsFunc(root.Children, turnsChecksOff) {
		p.Checks = []Check{}
	}
	if d.Fault != nil {
		return Policy{}, &PolicyError{d.Fault.Line, d.Fault.Cause}
	}
	return p, nil
}

type policyDecoder struct {
	yamldoc.Decoder
	globs int
}

// table reads a mapping whose keys the author chooses.
func (d *policyDecoder) table(read func(*yamldoc.Node) string) func(*yamldoc.Node) map[string]string {
	return func(n *yamldoc.Node) map[string]string {
		table := map[string]string{}
		for _, entry := range d.Entries(n) {
			table[entry.Key] = read(entry)
		}
		return table
	}
}

// required reads text whose absence would quietly switch a rule off.
func (d *policyDecoder) required(n *yamldoc.Node) string {
	text := d.Text(n)
	if text == "" || strings.TrimSpace(n.Key) == "" {
		d.Fail(n, "this entry needs a name and a value")
	}
	if strings.ContainsRune(n.Key+text, 0) {
		d.Fail(n, "holds a NUL character")
	}
	return text
}

func (d *policyDecoder) login(n *yamldoc.Node) string {
	login := strings.TrimPrefix(d.Text(n), "@")
	if login == "" || strings.ContainsAny(login, ", \t\n") {
		d.Fail(n, "each item of %q must be one login", n.Key)
	}
	return login
}

func (d *policyDecoder) requireHandoff(n *yamldoc.Node, p *Policy) {
	p.RequireHandoff = d.OneOf("agents", "all", "never")(n)
	p.InsistsOnHandoff = p.RequireHandoff != "never"
}

func (d *policyDecoder) action(n *yamldoc.Node) string {
	text := d.Pair(n, ":")
	d.globs += action.Patterns(text)
	if d.globs > maxGlobs {
		d.Fail(n, "more than %d globs", maxGlobs)
	} else if err := action.ValidateStrict(text); err != nil {
		d.Fail(n, "%v", err)
	}
	return text
}

func (d *policyDecoder) level(n *yamldoc.Node) string {
	if !slices.Contains(FindingCodes(), n.Key) {
		d.Unknown(n, "finding code", FindingCodes())
	}
	return d.OneOf("fail", "review", "notice", "off")(n)
}

func (d *policyDecoder) findingCode(n *yamldoc.Node) string {
	code := d.Text(n)
	if !slices.Contains(FindingCodes(), code) {
		named := *n
		named.Key = code
		d.Unknown(&named, "finding code", FindingCodes())
	}
	return code
}
