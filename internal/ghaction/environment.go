package ghaction

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/secret"
	"github.com/handoff-gate/handoff/internal/words"
)

// events are those on which GitHub gives a fork's code no secret and no token that can write, or which
// only a maintainer's decision starts.
var events = []string{"pull_request", "pull_request_review", "merge_group"}

// commandFiles name the files through which a step sets outputs, the summary and later steps' environment.
var commandFiles = []string{"GITHUB_ENV", "GITHUB_OUTPUT", "GITHUB_PATH", "GITHUB_STATE", "GITHUB_STEP_SUMMARY"}

func readTrigger() (github.Trigger, error) {
	event := os.Getenv("GITHUB_EVENT_NAME")
	if event == "" {
		return github.Trigger{}, errors.New("this command runs only in GitHub Actions: use `handoff verify --pr`")
	}
	if !slices.Contains(events, event) {
		return github.Trigger{}, fmt.Errorf("refusing to run on %s: Handoff runs a pull request's code, which "+
			"must not meet the repository's secrets. Start the workflow on %s", words.Code(event), strings.Join(events, ", "))
	}
	payload, err := os.ReadFile(os.Getenv("GITHUB_EVENT_PATH"))
	if err != nil {
		return github.Trigger{}, fmt.Errorf("read the event: %w", err)
	}
	trigger, err := github.ReadTrigger(payload)
	if err == nil && trigger.Group != nil && trigger.Group.Pull == 0 {
		err = errors.New("the merge group's ref names no pull request")
	}
	return trigger, err
}

func newClient(token string) (*github.Client, error) {
	owner, name, found := strings.Cut(os.Getenv("GITHUB_REPOSITORY"), "/")
	if !found {
		return nil, errors.New("GITHUB_REPOSITORY must be a repository's name, such as acme/shop")
	}
	settings := config.Settings{
		GitHubURL: os.Getenv("HANDOFF_GITHUB_URL"), GitHubAPIURL: os.Getenv("HANDOFF_GITHUB_API_URL"),
	}
	if settings.GitHubURL == "" {
		settings.GitHubAPIURL = cmp.Or(settings.GitHubAPIURL, os.Getenv("GITHUB_API_URL"))
		if settings.GitHubAPIURL == "" {
			return nil, errors.New("GITHUB_API_URL is not set")
		}
	}
	return github.NewUserClient(settings.APIURL(), token, github.Repo{Owner: owner, Name: name})
}

// workflowPath takes the file from a value such as acme/shop/.github/workflows/ci.yml@refs/heads/main.
func workflowPath() string {
	file, _, _ := strings.Cut(os.Getenv("GITHUB_WORKFLOW_REF"), "@refs/")
	if i := strings.LastIndex(file, ".github/workflows/"); i >= 0 {
		return file[i:]
	}
	return ""
}

// checkEnvironment is the job's, without the token. What a check writes to a command file is thrown away.
func checkEnvironment(token string) []string {
	env := secret.WithoutToken(os.Environ(), token)
	for _, name := range commandFiles {
		env = append(env, name+"="+os.DevNull)
	}
	return env
}

// appendTo adds to one of the commandFiles, if the runner has that one.
func appendTo(variable, text string) error {
	file, err := os.OpenFile(cmp.Or(os.Getenv(variable), os.DevNull), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return fmt.Errorf("write to %s: %w", variable, err)
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}
