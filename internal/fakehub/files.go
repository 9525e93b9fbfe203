package fakehub

import (
	"strconv"
	"strings"
)

// listFiles shows a renamed file as one that was removed and one that was added.
func (p *Pull) listFiles(c *call) reply {
	out, err := p.repo.git("", "diff", "--no-renames", "--raw", "--no-abbrev", "--numstat", "-z", p.baseSHA+"..."+p.head)
	if err != nil {
		return broken(err)
	}
	// Each file has two fields of --raw. After all of those, each has one field of --numstat.
	fields := strings.Split(out, "\x00")
	count := len(fields) / 3
	statuses := map[string]string{"A": "added", "D": "removed", "M": "modified", "T": "changed"}
	files := make([]object, count)
	for i := range files {
		raw := strings.Fields(fields[2*i]) // two modes, two objects and a letter
		path := fields[2*i+1]
		lines := strings.Fields(fields[2*count+i])
		added, _ := strconv.Atoi(lines[0]) // a binary file has "-"
		deleted, _ := strconv.Atoi(lines[1])
		files[i] = fill(object{
			"filename": path, "sha": raw[3], "status": statuses[raw[4]],
			"additions": added, "deletions": deleted, "changes": added + deleted,
		}, p.repo.htmlURL()+"/blob/"+p.head, "blob_url raw_url contents_url")
	}
	return ok(page(c, files))
}
