package transcript

import (
	"cmp"
	"context"
	"hash/maphash"
	"math"

	"github.com/tidwall/gjson"
)

// maxParentDistance is how many records back a parent is looked for.
const maxParentDistance = math.MaxUint16

// A node is a record in Claude Code's tree. There can be millions, so it is small.
type node struct {
	parentDistance uint16 // how many records before it its parent is; 0 if that is unknown
	isMessage      bool   // not bookkeeping
	isRestart      bool   // a request with no parent, after records that have one
	isReply        bool   // a block of the agent's reply
	isSameReply    bool   // of the same reply as the block before
}

func inTree(record gjson.Result) bool {
	return record.Get("uuid").Str != "" && !record.Get("isSidechain").Bool()
}

// liveNodes tells, for each record that is inTree, whether it leads to the last message.
// The others were left behind when the user went back to an earlier point.
func liveNodes(ctx context.Context, path string) ([]bool, error) {
	var nodes []node
	var lastReply string
	// Only recent ids are kept, and only as hashes, so that a long transcript needs little memory.
	seed := maphash.MakeSeed()
	recent := make([]uint64, maxParentDistance)
	indexOf := map[uint64]int{}
	_, err := eachRecord(ctx, path, func(record gjson.Result) bool {
		if !inTree(record) {
			return true
		}
		i := len(nodes)
		kind := record.Get("type").Str
		// A compaction starts a new tree, and names the old one as its logical parent.
		parent := cmp.Or(record.Get("parentUuid").Str, record.Get("logicalParentUuid").Str)
		var n node
		if at, known := indexOf[maphash.String(seed, parent)]; known {
			n.parentDistance = uint16(i - at)
		}
		n.isMessage = kind == "user" || kind == "assistant" || isDelivered(record)
		isRoot := parent == "" && record.Get("parentUuid").Raw == "null"
		if isRoot && kind == "user" && i > 0 && nodes[i-1].parentDistance != 0 {
			n.isRestart = isRequest(record, textOf(record.Get("message.content")))
		}
		if reply := record.Get("message.id").Str; reply != "" {
			n.isReply = true
			n.isSameReply = reply == lastReply
			lastReply = reply
		}
		slot := i % maxParentDistance
		if indexOf[recent[slot]] == i-maxParentDistance {
			delete(indexOf, recent[slot])
		}
		recent[slot] = maphash.String(seed, record.Get("uuid").Str)
		indexOf[recent[slot]] = i
		nodes = append(nodes, n)
		return true
	})
	return ancestry(nodes), err
}

// ancestry marks the last message and its ancestors.
func ancestry(nodes []node) []bool {
	live := make([]bool, len(nodes))
	isParent := false
	for i := len(nodes) - 1; i >= 0; {
		n := nodes[i]
		if !isParent && !n.isMessage {
			i--
			continue
		}
		live[i] = true
		if n.isRestart {
			break
		}
		// If the parent is unknown, the previous message takes its place.
		isParent = n.parentDistance != 0
		i -= max(int(n.parentDistance), 1)
	}
	// Parallel calls fork the tree, but belong to one reply.
	replyIsLive := false
	for i, n := range nodes {
		if n.isReply {
			live[i] = live[i] || (replyIsLive && n.isSameReply)
			replyIsLive = live[i]
		}
	}
	return live
}
