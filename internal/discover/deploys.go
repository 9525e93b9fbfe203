package discover

import (
	"path"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/shell"
)

var deployWord = regexp.MustCompile(
	`(^|[^a-zA-Z])(deploy|publish|release|upload|push|apply|goreleaser|twine|codecov|coveralls)($|[^a-z])`)

// deploys goes by the names of programs, subcommands and tasks. It errs towards yes: the manifests are still there.
func deploys(script string) bool {
	calls, _ := shell.Calls(script)
	return slices.ContainsFunc(calls, func(call shell.Call) bool {
		// The operands of a test runner or a linter are files, such as upload.test.js.
		isChecker := shell.KindOf(call.String())&(lang.Test|lang.Lint) != 0 && len(shell.Tools(call.String())) > 0
		if isChecker || lang.OneOf(call.Program(), "echo printf") {
			return false
		}
		for i, word := range call {
			// `--release`, `-c release` and `./release/...` only choose a build or a folder.
			isProfile := word == "release" && i > 0 && lang.OneOf(call[i-1], "-c --configuration --profile")
			isFolder := i > 0 && strings.ContainsAny(word, "/=") && path.Ext(word) != ".sh"
			isOption := strings.HasPrefix(word, "-") && word != "--push"
			if !isProfile && !isFolder && !isOption && deployWord.MatchString(path.Base(word)) {
				return true
			}
		}
		return false
	})
}
