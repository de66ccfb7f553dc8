package gateway

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/mcp/transport"
	"github.com/toolward/toolward/internal/text/rawjson"
	"github.com/toolward/toolward/policy"
)

const (
	ticketLife = 15 * time.Minute
	maxTickets = 10000 // past it, retries are charged
	maxRounds  = 16    // free retries of one call
)

// A ticket is the gateway's own proof that it relayed an input_required result. The one retry
// that redeems it is not charged again; nothing that a client can put in a request has that effect.
type ticket struct {
	expires    time.Time
	round      int
	approver   string
	question   bool                // the input was the gateway's request for approval, and the call is yet to be charged
	exceptions []policy.EffectRule // of that call

	// What the log is to say of a call whose question is declined.
	effects []catalog.EffectKind
	chain   string
}

type ticketKey struct {
	owner
	tool, arguments, state string
}

type tickets struct {
	mu    sync.Mutex
	byKey map[ticketKey][]ticket
}

func (c *call) ticketKey(state []byte) ticketKey {
	return ticketKey{c.owner(), c.name, c.entry.ArgumentsDigest, digest(state)}
}

func (t *tickets) add(key ticketKey, issued ticket) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.byKey == nil {
		t.byKey = map[ticketKey][]ticket{}
	}
	if len(t.byKey) >= maxTickets {
		maps.DeleteFunc(t.byKey, func(_ ticketKey, held []ticket) bool { return held[len(held)-1].expired() })
	}
	if held := slices.DeleteFunc(slices.Clone(t.byKey[key]), ticket.expired); len(t.byKey) < maxTickets && len(held) < maxTickets {
		t.byKey[key] = append(held, issued)
	}
}

func (t ticket) expired() bool { return time.Now().After(t.expires) }

func (t *tickets) take(key ticketKey) (ticket, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	held := slices.DeleteFunc(t.byKey[key], ticket.expired)
	if len(held) <= 1 {
		delete(t.byKey, key)
	} else {
		t.byKey[key] = held[1:]
	}
	if len(held) == 0 {
		return ticket{}, false
	}
	return held[0], true
}

func (c *call) issueTicket(state []byte) {
	if c.treatment == byTool && c.era == transport.ModernEra && c.round < maxRounds {
		c.upstream.tickets.add(c.ticketKey(state), ticket{expires: time.Now().Add(ticketLife), round: c.round + 1, approver: c.approver})
	}
}

// redeemTicket applies the ticket, if any, that makes c a true retry. It reports false if that denied c.
func (c *call) redeemTicket() bool {
	if c.era == transport.LegacyEra || c.round > 0 || rawjson.IsNull(c.inputResponses) && rawjson.IsNull(c.requestState) {
		return true
	}
	t, ok := c.upstream.tickets.take(c.ticketKey(c.requestState))
	switch {
	case isQuestionState(c.requestState):
		return c.takeRetriedAnswer(t)
	case ok:
		c.round = t.round
		if c.approver == "" {
			c.approver = t.approver
		}
	}
	return true
}
