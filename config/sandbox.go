package config

import (
	"math"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/yamldoc"
)

func (d *policyDecoder) sandbox(n *yamldoc.Node, s *Sandbox) {
	d.Object(n, yamldoc.Fields{
		"image":    yamldoc.Set(&s.Image, d.Text),
		"setup":    yamldoc.Set(&s.Setup, d.setup),
		"services": yamldoc.Each(&s.Services, d.service),
		"env":      yamldoc.Set(&s.Env, d.table(d.variable)),
		"network":  yamldoc.Each(&s.Network, d.host),
		"timeout":  yamldoc.Set(&s.Timeout, d.duration),
		"memory":   yamldoc.Set(&s.Memory, d.size),
		"retries":  yamldoc.Set(&s.Retries, d.Count),
	})
}

// setup is never nil: an empty list turns detection off.
func (d *policyDecoder) setup(n *yamldoc.Node) []string {
	commands := []string{}
	for _, item := range n.Items() {
		commands = append(commands, d.required(item))
	}
	return commands
}

func (d *policyDecoder) service(n *yamldoc.Node) (s Service) {
	if n.Kind != yamldoc.Mapping {
		return Service{Name: d.OneOf("postgres", "redis")(n)}
	}
	d.Object(n, yamldoc.Fields{
		"run":   yamldoc.Set(&s.Run, d.required),
		"ready": yamldoc.Set(&s.Ready, d.required),
	})
	if s.Run == "" {
		d.Fail(n, `a service needs "run"`)
	}
	return s
}

var (
	variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	hostName     = regexp.MustCompile(`^(\*\.)?[a-z0-9_.-]+(:[0-9]{1,5})?$`)
	unitWord     = regexp.MustCompile(`(h)(?:ou)?rs?|(m)in(?:ute)?s?|(s)ec(?:ond)?s?|\s`)
)

func (d *policyDecoder) variable(n *yamldoc.Node) string {
	if !variableName.MatchString(n.Key) {
		d.Fail(n, `a name in "env" must be letters, digits and _, and not start with a digit`)
	}
	if strings.ContainsRune(d.Text(n), 0) {
		d.Fail(n, "holds a NUL character")
	}
	return n.Text
}

func (d *policyDecoder) host(n *yamldoc.Node) string {
	host := strings.ToLower(d.Text(n))
	if !hostName.MatchString(host) || host == "true" || host == "false" {
		d.Fail(n, `"network" must list host names, such as api.example.com`)
	}
	return host
}

func parseDuration(text string) (time.Duration, error) {
	return time.ParseDuration(unitWord.ReplaceAllString(strings.ToLower(text), "$1$2$3"))
}

func (d *policyDecoder) duration(n *yamldoc.Node) time.Duration {
	duration, err := parseDuration(d.Text(n))
	if err != nil || duration <= 0 {
		d.Fail(n, "%q must be a duration above zero with a unit, such as 10m or 90s", n.Key)
	}
	return duration
}

func (d *policyDecoder) size(n *yamldoc.Node) int64 {
	size, err := humanize.ParseBytes(d.Text(n))
	if err != nil || size < minSize || size > math.MaxInt64 {
		d.Fail(n, "%q must be a size of 1MB or more, such as 4GiB or 512MB", n.Key)
	}
	return int64(size)
}
