package transcript

import (
	"context"
	"hash/maphash"
	"slices"

	"github.com/tidwall/gjson"
)

// A node is a record in Claude Code's tree, with hashes for ids to save memory.
type node struct {
	id, parent uint64 // 0 for none
	reply      uint32 // shared by the blocks of one reply
	speaks     bool
	restarts   bool // a request with no parent
}

func inTree(record gjson.Result) bool {
	return record.Get("uuid").Str != "" && !record.Get("isSidechain").Bool()
}

// liveNodes tells, for each record that is inTree, whether it leads to the last message.
// The others were left behind when the user went back to an earlier point.
func liveNodes(ctx context.Context, path string) ([]bool, error) {
	seed := maphash.MakeSeed()
	hash := func(id gjson.Result) uint64 {
		if id.Str == "" {
			return 0
		}
		return maphash.String(seed, id.Str)
	}
	var nodes []node
	_, err := eachRecord(ctx, path, func(record gjson.Result) bool {
		if !inTree(record) {
			return true
		}
		kind, parent := record.Get("type").Str, record.Get("parentUuid")
		n := node{id: hash(record.Get("uuid")), parent: hash(parent), reply: uint32(hash(record.Get("message.id")))}
		n.speaks = kind == "user" || kind == "assistant"
		if n.parent == 0 { // a compaction starts a new tree, and names the old one
			n.parent = hash(record.Get("logicalParentUuid"))
			n.restarts = n.parent == 0 && parent.Exists() && kind == "user" && isRequest(record, textOf(record.Get("message.content")))
		}
		nodes = append(nodes, n)
		return true
	})
	return ancestry(nodes), err
}

func ancestry(nodes []node) []bool {
	ids := make([]uint64, len(nodes))
	for i, n := range nodes {
		ids[i] = n.id
	}
	slices.Sort(ids)
	live := make([]bool, len(nodes))
	var wanted uint64 // 0 where the chain is broken: the message before carries it on
	for i, n := range slices.Backward(nodes) {
		if n.id != wanted && (wanted != 0 || !n.speaks) {
			continue
		}
		live[i], wanted = true, n.parent
		if n.restarts && i > 0 && nodes[i-1].parent != 0 {
			break
		}
		if _, known := slices.BinarySearch(ids, wanted); !known {
			wanted = 0
		}
	}
	// Calls made side by side fork the tree, but belong to one reply.
	var reply uint32
	for i, n := range nodes {
		if live[i] && n.reply != 0 {
			reply = n.reply
		}
		live[i] = live[i] || n.reply != 0 && n.reply == reply
	}
	return live
}
