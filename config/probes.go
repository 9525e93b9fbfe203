package config

import "github.com/handoff-gate/handoff/internal/yamldoc"

func (d *policyDecoder) probes(n *yamldoc.Node, p *Probes) {
	d.Object(n, yamldoc.Fields{
		"budget": func(n *yamldoc.Node) {
			budget, err := parseDuration(d.Text(n))
			if err != nil || budget < 0 {
				d.Fail(n, "%q must be a duration with a unit, such as 5m or 90s, or 0 to turn the probes off", n.Key)
			}
			p.Budget = &budget
		},
	})
}
