package starter

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/handoff-gate/handoff/internal/regexp"
)

const sectionMark = "<!-- handoff:begin -->"

// section is written with ´ for each backtick.
const section = sectionMark + `
## Handing off

- To take over work, start with ´handoff resume PR´, or ´handoff resume´ if there is no pull request.
- When you stop, commit and push, then run ´handoff draft --base %s --run "TEST COMMAND" --brief "WHAT CHANGED" --post´,
  with one ´--run´ for each check. Without ´--post´ it only prints the block, for the pull request's description.
- ´handoff wait´ then prints the verdict, and how to fix a block.
- Every check is rerun, and a false claim blocks the merge. ´failed´ and ´not_run´ are valid results: ` +
	`never edit one into a pass.
- ´handoff verify --base %[1]s FILE´ gives the verdict on a saved block. The rules are in ´.github/handoff.yml´.
<!-- handoff:end -->
`

// importsAgents is how a CLAUDE.md takes in the whole of AGENTS.md.
var importsAgents = regexp.MustCompile(`(?m)^@(\./)?AGENTS\.md\s*$`)

// writeInstructions adds the section to the agents' files that exist, or else to a new AGENTS.md.
func writeInstructions(root, base string, out io.Writer) error {
	seen := map[string]bool{}
	for _, name := range []string{"AGENTS.md", "CLAUDE.md"} {
		file, err := filepath.EvalSymlinks(filepath.Join(root, name))
		if errors.Is(err, fs.ErrNotExist) || seen[file] {
			continue
		} else if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if !strings.HasPrefix(file, root+string(filepath.Separator)) {
			fmt.Fprintf(out, "Left %s alone: it links to a file outside the repository.\n", name)
			seen[file] = true
			continue
		}
		text, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		if len(seen) > 0 && importsAgents.Match(text) {
			continue
		}
		seen[file] = true
		if err := addSection(root, file[len(root)+1:], string(text), base, out); err != nil {
			return err
		}
	}
	if len(seen) == 0 {
		return addSection(root, "AGENTS.md", "", base, out)
	}
	return nil
}

// addSection only appends, so the file's own bytes and mode stay as they are.
func addSection(dir, name, text, base string, out io.Writer) error {
	if strings.Contains(text, sectionMark) {
		fmt.Fprintf(out, "Kept the handoff section in %s.\n", name)
		return nil
	}
	if strings.Contains(text, "\x00") {
		fmt.Fprintf(out, "Left %s alone: it is not UTF-8. Save it as that, and run this again.\n", name)
		return nil
	}
	added := fmt.Sprintf(strings.ReplaceAll(section, "´", "`"), base)
	if text != "" {
		added = "\n" + added
		if !strings.HasSuffix(text, "\n") {
			added = "\n" + added
		}
	}
	if strings.Contains(text, "\r\n") {
		added = strings.ReplaceAll(added, "\n", "\r\n")
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(added)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	fmt.Fprintf(out, "Added a handoff section to %s.\n", name)
	return nil
}
