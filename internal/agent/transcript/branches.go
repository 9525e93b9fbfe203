package transcript

import (
	"context"
	"hash/maphash"
	"math"

	"github.com/tidwall/gjson"
)

// reach is how many records back a parent is looked for.
const reach = math.MaxUint16

// A node is a record in Claude Code's tree. There can be millions, so it is small.
type node struct {
	back  uint16 // how many records before it its parent is; 0 if that is unknown
	flags uint8
}

const (
	speaks    = 1 << iota // a message, not bookkeeping
	restarts              // a request with no parent, after records that have one
	replies               // a block of the agent's reply
	sameReply             // of the same reply as the block before
)

func inTree(record gjson.Result) bool {
	return record.Get("uuid").Str != "" && !record.Get("isSidechain").Bool()
}

// liveNodes tells, for each record that is inTree, whether it leads to the last message.
// The others were left behind when the user went back to an earlier point.
func liveNodes(ctx context.Context, path string) ([]bool, error) {
	var nodes []node
	var lastReply string
	seed, recent, place := maphash.MakeSeed(), make([]uint64, reach), map[uint64]int{}
	_, err := eachRecord(ctx, path, func(record gjson.Result) bool {
		if !inTree(record) {
			return true
		}
		i, n, kind, parent := len(nodes), node{}, record.Get("type").Str, record.Get("parentUuid")
		if parent.Str == "" { // a compaction starts a new tree, and names the old one
			if logical := record.Get("logicalParentUuid"); logical.Str != "" {
				parent = logical
			}
		}
		if at, known := place[maphash.String(seed, parent.Str)]; known {
			n.back = uint16(i - at)
		}
		if kind == "user" || kind == "assistant" {
			n.flags |= speaks
		}
		if parent.Raw == "null" && kind == "user" && i > 0 && nodes[i-1].back != 0 && isRequest(record, textOf(record.Get("message.content"))) {
			n.flags |= restarts
		}
		if reply := record.Get("message.id").Str; reply != "" {
			if n.flags |= replies; reply == lastReply {
				n.flags |= sameReply
			}
			lastReply = reply
		}
		if old := recent[i%reach]; place[old] == i-reach {
			delete(place, old)
		}
		id := maphash.String(seed, record.Get("uuid").Str)
		nodes, recent[i%reach], place[id] = append(nodes, n), id, i
		return true
	})
	return ancestry(nodes), err
}

func ancestry(nodes []node) []bool {
	live := make([]bool, len(nodes))
	for i, linked := len(nodes)-1, false; i >= 0; {
		n := nodes[i]
		if !linked && n.flags&speaks == 0 {
			i--
			continue
		}
		if live[i] = true; n.flags&restarts != 0 {
			break
		}
		// Where the chain is broken, the message before carries it on.
		i, linked = i-max(int(n.back), 1), n.back != 0
	}
	// Calls made side by side fork the tree, but belong to one reply.
	replyLives := false
	for i, n := range nodes {
		if n.flags&replies != 0 {
			replyLives = live[i] || replyLives && n.flags&sameReply != 0
			live[i] = replyLives
		}
	}
	return live
}
