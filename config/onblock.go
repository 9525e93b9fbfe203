package config

import (
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/yamldoc"
)

// onBlock reads a mapping as notify has, or one value, which is then for every agent.
func (d *policyDecoder) onBlock(n *yamldoc.Node) map[string]string {
	if n.Kind == yamldoc.Mapping {
		return d.table(d.signal)(n)
	}
	return map[string]string{"*": d.signal(n)}
}

// signal refuses what looks like a switch, which would otherwise become a label.
func (d *policyDecoder) signal(n *yamldoc.Node) string {
	text := d.required(n)
	if slices.Contains([]string{"true", "false", "on", "off", "yes", "no", "label:"}, strings.ToLower(text)) {
		d.Fail(n, `"on_block" takes a comment that starts with @ or /, or a label's name; leave it out to turn it off`)
	}
	return text
}
