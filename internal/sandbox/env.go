package sandbox

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
)

// env builds a confined command's environment from nothing.
func (w *Workspace) env(c Command) map[string]string {
	env := maps.Clone(w.sandbox.tools.env)
	path := w.sandbox.tools.path
	if w.image != nil {
		env = imageEnv(w.spec.RootEnv)
		path = []string{env["PATH"]}
	}
	maps.Copy(env, map[string]string{
		"PATH":    strings.Join(append(projectPath(TreePath, c.Dir), path...), ":"),
		"HOME":    homePath,
		"USER":    userName,
		"LOGNAME": userName,
		"SHELL":   w.bash(),
		"LANG":    "C.UTF-8",
		"CI":      "true",
		"TMPDIR":  "/tmp",
	})
	maps.Copy(env, ecosystem.Env(lang.Always))
	maps.Copy(env, networkEnv(c.Proxy != ""))
	maps.Copy(env, serviceEnv(w.spec.Services))
	maps.Copy(env, w.spec.Env)
	maps.Copy(env, c.Env)
	return env
}

func networkEnv(proxied bool) map[string]string {
	if !proxied {
		return ecosystem.Env(lang.Offline)
	}
	const proxy, direct = "http://" + proxyAddress, "localhost,127.0.0.1"
	env := ecosystem.Env(lang.Online)
	maps.Copy(env, map[string]string{
		"HTTP_PROXY": proxy, "HTTPS_PROXY": proxy, "NO_PROXY": direct,
		"http_proxy": proxy, "https_proxy": proxy, "no_proxy": direct,
	})
	return env
}

// userEnv is an unconfined command's environment. Later entries win.
func (w *Workspace) userEnv(c Command) []string {
	// Under a git hook, these would point a check's git at the real repository.
	gitLocations := []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"}
	env := slices.Clone(w.sandbox.hostEnv)
	if env == nil {
		env = os.Environ()
	}
	env = slices.DeleteFunc(env, func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(gitLocations, name)
	})
	path := append(projectPath(w.tree.files(), c.Dir), os.Getenv("PATH"))
	env = append(env, "CI=true", "PATH="+strings.Join(path, ":"))
	for _, added := range []map[string]string{w.spec.Env, c.Env} {
		for name, value := range added {
			env = append(env, name+"="+cmp.Or(w.spec.Files[value], value))
		}
	}
	return env
}

// projectPath lists the project's own tool folders, from dir up to the tree's root.
func projectPath(tree, dir string) []string {
	var folders []string
	for _, project := range lang.Upward(dir) {
		for _, bin := range ecosystem.Names(lang.ProjectBins, "") {
			folders = append(folders, filepath.Join(tree, project, bin))
		}
	}
	return folders
}
