package gather

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/words"
)

var (
	productionName = regexp.MustCompile(`(?i)(^|[^a-z])(production|prod|prd|live)([^a-z]|$)`)
	// rehearsalName matches "pre-prod", and a hosting service's "Preview – live-chat".
	rehearsalName = regexp.MustCompile(`(?i)(^|[^a-z])(pre|non|preview|staging)([^a-z]|$)`)
)

func (r eventReader) readDeployments(ctx context.Context) error {
	deployments, err := r.Client.Deployments(ctx, r.Live.CreatedAt)
	var counted []checks.Event
	for _, d := range deployments {
		what := fmt.Sprintf("%s deployed it to %s", words.Code(d.By.Login), words.Code(d.Name))
		event := checks.Event{Action: "deploy", What: what, At: d.At.Unix()}
		if !isWatchedEnvironment(r.evidence.Policy.DeployEnvironments, d) {
			r.Memory.forget(event) // an earlier policy may have counted it
		} else if r.ships(d.Target, d.By) {
			counted = append(counted, event)
		}
	}
	for _, event := range counted {
		r.Memory.remember(event)
	}
	return err
}

// isWatchedEnvironment applies the policy's `deploy_environments`. GitHub files a deployment
// for every job with `environment:`, and most such jobs only need its secrets to run tests.
func isWatchedEnvironment(patterns []string, d github.Shipment) bool {
	if len(patterns) == 0 {
		// The flag alone is not enough: it is false unless the deployment's maker sets it.
		return d.Production || (productionName.MatchString(d.Name) && !rehearsalName.MatchString(d.Name))
	}
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		// GitHub ignores the case of an environment's name.
		expression := "(?is)^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$"
		matches, err := regexp.MatchString(expression, d.Name)
		return matches || err != nil
	})
}
