package gateway

import "sync"

// maxTasks is how many of a grant's latest tasks it is sure to be known to own.
const maxTasks = 10000

// tasks remembers who started each task, since the upstream takes all grants for one client.
type tasks struct {
	mu      sync.Mutex
	byOwner map[owner]*ownTasks
}

// ownTasks forgets the older half when the newer is full.
type ownTasks struct{ newer, older map[string]bool }

func (t *tasks) add(o owner, id string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.byOwner == nil {
		t.byOwner = map[owner]*ownTasks{}
	}
	own := t.byOwner[o]
	if own == nil {
		own = &ownTasks{newer: map[string]bool{}}
		t.byOwner[o] = own
	} else if len(own.newer) >= maxTasks {
		own.newer, own.older = map[string]bool{}, own.newer
	}
	if len(id) <= maxRecordedText {
		own.newer[id] = true
	}
}

func (c *call) ownsTask(id string) bool {
	t := &c.upstream.tasks
	t.mu.Lock()
	defer t.mu.Unlock()
	own := t.byOwner[c.owner()]
	return c.config().SoleGrant || own != nil && (own.newer[id] || own.older[id])
}
