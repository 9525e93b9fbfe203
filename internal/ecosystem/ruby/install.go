package ruby

import (
	"path"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
)

// gemHome takes the place of the machine's folder of gems, which is read-only. Those gems are still found.
const gemHome = lang.ToolsDir + "/gems"

func install(p *lang.Planner) (commands []lang.Command) {
	// Many projects in other languages have a Gemfile for their web site or their releases.
	if len(p.CallsTo("bundle bundler rake rspec rubocop standardrb rails ruby")) == 0 {
		return nil
	}
	for _, dir := range p.Projects("Gemfile") {
		if !p.AnyCheckEnters(dir) {
			continue
		}
		p.Manifest(dir, "Gemfile")
		for _, file := range p.Files {
			if path.Ext(file) == ".gemspec" && lang.Within(file, dir) {
				p.Manifest(".", file)
			}
		}
		p.AddPath(gemHome + "/bin")
		p.SetEnv(`GEM_HOME="` + gemHome + `"`)
		command := lang.Command{Name: "bundle install", Dir: dir, Script: "bundle install --retry 1"}
		// Otherwise it writes a lock file, which checks need, or puts the gems in the tree.
		command.HomeOnly = p.Manifest(dir, "Gemfile.lock") != nil && p.Manifest(dir, ".bundle/config") == nil
		commands = append(commands, p.Cached(command)...)
	}
	return commands
}
