package checks

// Repository is what the default branch says about how its code is checked.
type Repository struct {
	// Projects are the folders that hold a project. The root is ".".
	Projects []string
	Checks   []RepositoryCheck
	// OnDemand run only for a claim that names them, such as a package's `test:e2e`.
	OnDemand []RepositoryCheck
	Jobs     []CIJob
}

// A Command is a check as a workflow or a manifest has it.
type Command struct {
	Run string
	// Dir is empty for the root.
	Dir string
	// Shows holds what a pass shows: "test", "lint", "build" or "types".
	Shows []string
	// Projects are those whose code it checks.
	Projects []string
	// Tools are the known tools that it runs, also through a script.
	Tools []string
	// Scopes are the calls of tools that it comes down to.
	Scopes []Scope
	// Hollow says why it would pass without reading any code.
	Hollow string
}

// A RepositoryCheck is one of the repository's own checks.
type RepositoryCheck struct {
	Command
	// Name is set for one that comes from a manifest. File is that manifest, or else the workflow.
	Name, File string
	// Prelude is shell code that sets its variables. Before are the steps that prepare it, such as a build.
	Prelude string
	Before  []Step
}

// FromManifest reports whether the check is only for a project whose workflows give no such result.
func (c RepositoryCheck) FromManifest() bool { return c.Name != "" }

// A CIJob is a job of a workflow that runs for this pull request.
type CIJob struct {
	// Name is that of its check run.
	Name string
	// Platform is "Linux", "macOS" or "Windows", or empty if that is not known.
	Platform string
	// Commands are the checks that fail the job when they fail.
	Commands []Command
	// HasServicesOrSecrets is set if its checks get what our sandbox lacks.
	HasServicesOrSecrets bool
	// Changed is a file of the pull request that decides what the job does. The job then proves nothing.
	Changed string
}
