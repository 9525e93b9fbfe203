package hook

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/handoff-gate/handoff/internal/agent/guard"
	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/shell"
)

// These are the agents' own tools, in lower case.
var (
	shellTools = []string{"bash", "monitor", "shell", "shell_command", "local_shell", "exec_command", "run_in_terminal"}
	editTools  = []string{
		"edit", "multiedit", "write", "notebookedit", "delete", "apply_patch", "create_file", "replace_string_in_file",
	}
)

func readStep(tool string, input gjson.Result, dir string) guard.Step {
	if input.Type == gjson.String && gjson.Valid(input.Str) {
		input = gjson.Parse(input.Str)
	}
	field := func(names ...string) (value string) {
		for _, name := range names {
			value = cmp.Or(value, input.Get(name).Str)
		}
		return value
	}
	step := guard.Step{Tool: tool}
	file := field("file_path", "notebook_path", "path", "filePath")
	command := cmp.Or(scriptOf(input.Get("command")), field("cmd", "input", "patch"), input.Str)
	switch name := strings.ToLower(tool); {
	case slices.Contains(shellTools, name):
		step.Script = command
		step.Writes = shell.Writes(command)
		dir = absolute(dir, field("workdir", "working_directory"))
	case !slices.Contains(editTools, name) || command == "view":
	case file != "":
		step.Writes = []shell.Write{{Path: file, Removes: name == "delete"}}
	default:
		step.Writes = shell.PatchWrites(command)
	}
	for i, write := range step.Writes {
		step.Writes[i].Path = absolute(dir, write.Path)
	}
	return step
}

// scriptOf quotes the words of a command that comes as a list, as it does from Codex's tool shell.
func scriptOf(command gjson.Result) string {
	if !command.IsArray() {
		return command.Str
	}
	var words []string
	for _, word := range command.Array() {
		words = append(words, "'"+strings.ReplaceAll(word.Str, "'", `'\''`)+"'")
	}
	return strings.Join(words, " ")
}

func absolute(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// checkStep asks the rules of the agent's repository, and of any other that the step writes to.
func checkStep(ctx context.Context, dir string, step guard.Step) (answer, error) {
	folders := []string{dir}
	for _, write := range step.Writes {
		folders = append(folders, filepath.Dir(write.Path))
	}
	var roots []string
	for _, folder := range folders {
		root := git.RootOf(git.ResolveLinks(folder))
		if root == "" || slices.Contains(roots, root) {
			continue
		}
		roots = append(roots, root)
		if why, err := refusalIn(ctx, root, step); why != "" || err != nil {
			return answer{objection: why}, err
		}
	}
	return answer{}, nil
}

func refusalIn(ctx context.Context, root string, step guard.Step) (string, error) {
	repo, err := git.Open(ctx, root)
	if err != nil {
		return "", err
	}
	rules, err := readRules(ctx, repo)
	if err != nil {
		return "", err
	}
	return guard.Guard{Repo: repo, Rules: rules.all}.Refusal(ctx, step)
}
