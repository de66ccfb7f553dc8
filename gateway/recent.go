package gateway

import "sync"

// maxRecent is how many of the latest names a recent set is sure to hold for each grant.
const maxRecent = 10000

// recent remembers the names that a server has given each grant, such as the ids of its tasks.
// The server itself takes all grants for one client.
type recent struct {
	mu      sync.Mutex
	byOwner map[owner]*generations
}

// generations forgets the older half when the newer is full.
type generations struct{ newer, older map[string]bool }

func (r *recent) add(o owner, name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byOwner == nil {
		r.byOwner = map[owner]*generations{}
	}
	own := r.byOwner[o]
	if own == nil {
		own = &generations{newer: map[string]bool{}}
		r.byOwner[o] = own
	} else if len(own.newer) >= maxRecent {
		own.newer, own.older = map[string]bool{}, own.newer
	}
	if len(name) <= maxRecordedText {
		own.newer[name] = true
	}
}

func (r *recent) has(o owner, name string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	own := r.byOwner[o]
	return own != nil && (own.newer[name] || own.older[name])
}

func (c *call) ownsTask(id string) bool {
	return c.config().SoleGrant || c.upstream.tasks.has(c.owner(), id)
}
