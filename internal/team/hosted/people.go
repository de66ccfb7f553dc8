package hosted

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/gateway"
)

// maxProcesses is how many servers' processes run for one person at a time, on one machine.
const maxProcesses = 8

var errIdle = errors.New("the server was stopped, because it was idle")

// people keeps track of what runs for those who use their own accounts.
type people struct {
	conns    sync.Map   // has each open *personalConn as a key
	sweeping sync.Mutex // held while homes are removed

	mu        sync.Mutex
	processes map[string][]*link // by holder
}

// makeRoom counts a link that is about to start a process. At the limit, it stops the person's longest idle one,
// which starts again when it is next needed.
func (p *people) makeRoom(l *link) error {
	holder, now := l.owner.holder, time.Now()
	p.mu.Lock()
	var idlest *link
	if own := p.processes[holder]; len(own) >= maxProcesses {
		idlest = slices.MinFunc(own, func(a, b *link) int { return a.idleSince(now).Compare(b.idleSince(now)) })
		if !idlest.idleSince(now).Before(now) {
			p.mu.Unlock()
			return fmt.Errorf("you have reached the limit of %d busy processes", maxProcesses)
		}
		p.remove(idlest)
	}
	if p.processes == nil {
		p.processes = map[string][]*link{}
	}
	p.processes[holder] = append(p.processes[holder], l)
	p.mu.Unlock()
	if idlest != nil {
		idlest.owner.drop(idlest, errIdle)
	}
	return nil
}

func (p *people) forget(l *link) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.remove(l)
}

func (p *people) remove(l *link) {
	holder := l.owner.holder
	if rest := slices.DeleteFunc(p.processes[holder], func(other *link) bool { return other == l }); len(rest) > 0 {
		p.processes[holder] = rest
	} else {
		delete(p.processes, holder)
	}
}

// stopIdle stops the processes that have done nothing since a time.
func (p *people) stopIdle(since time.Time) {
	var all []*link
	p.mu.Lock()
	for _, own := range p.processes {
		all = append(all, own...)
	}
	p.mu.Unlock()
	for _, l := range all {
		if l.idleSince(time.Now()).Before(since) {
			l.owner.drop(l, errIdle)
		}
	}
}

// followAccounts brings people's connections and homes in line with a change.
func (h *Hub) followAccounts() {
	for c := range h.people.conns.Range {
		go c.(*personalConn).follow(h.life) // a client that has stopped reading must hold up no other
	}
	h.removeHomes(h.life)
}

// expirePeople ends what has been idle for as long as a session may be, until the hub ends.
func (h *Hub) expirePeople() {
	limit := cmp.Or(h.Limits.IdleTimeout, gateway.DefaultLimits().IdleTimeout)
	ticks := time.NewTicker(max(limit/10, time.Millisecond))
	defer ticks.Stop()
	for {
		select {
		case <-h.life.Done():
			return
		case now := <-ticks.C:
			h.people.stopIdle(now.Add(-limit))
			h.retireUnused(now.Add(-limit))
			h.removeHomes(h.life) // a process that was still ending may have kept one from going
		}
	}
}

// removeHomes deletes the homes of accounts that have gone, since a server may have kept the credential there.
func (h *Hub) removeHomes(ctx context.Context) {
	if h.Homes == "" || !h.people.sweeping.TryLock() {
		return
	}
	defer h.people.sweeping.Unlock()
	homes, _ := os.ReadDir(h.Homes) // there may be none
	for _, home := range homes {
		if _, err := h.teams.AccountByID(ctx, home.Name()); errors.Is(err, db.ErrNotFound) {
			h.warn("could not remove the home of a disconnected account", os.RemoveAll(filepath.Join(h.Homes, home.Name())))
		}
	}
}
