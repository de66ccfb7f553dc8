package flow

import (
	"context"
	"slices"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

const (
	// maxAgents is how many memories one process keeps at hand. Any other is read again when it is needed.
	maxAgents = 128
	// trimEvery is how many sources may pass the bounds before the store is told to drop them.
	trimEvery = 64
)

// An Agent is whoever one memory belongs to: a client on this machine, or a member of an organization.
type Agent struct{ Organization, Name string }

// A Store keeps agents' sources for all gateways. It is safe for concurrent use.
type Store interface {
	// Sources returns those of an agent's sources whose serials are above after, in order.
	Sources(ctx context.Context, agent Agent, after int64) ([]*Source, error)
	// AddSources stores sources and sets their serials, and deletes those whose serials are below drop, unless that is zero.
	// It returns the serial of the source that comes before them.
	AddSources(ctx context.Context, agent Agent, sources []*Source, drop int64) (previous int64, err error)
}

// A Keeper gives gateways the memories of their agents, and adds to them. It is safe for concurrent use.
type Keeper struct {
	// Now is the clock. Replace it only before the first use.
	Now    func() time.Time
	store  Store
	derive func(purpose string) [32]byte
	agents *lru.Cache[Agent, *Mind]
}

// NewKeeper returns a keeper. The function gives an unrelated secret for each purpose, and the same in every gateway.
func NewKeeper(store Store, derive func(purpose string) [32]byte) *Keeper {
	agents, _ := lru.New[Agent, *Mind](maxAgents) // the size is a valid one
	return &Keeper{Now: time.Now, store: store, derive: derive, agents: agents}
}

// Of returns what is kept for one agent.
func (k *Keeper) Of(agent Agent) *Mind {
	if m, ok := k.agents.Get(agent); ok {
		return m
	}
	m := &Mind{keeper: k, agent: agent, Key: KeyOf(agent, k.derive)}
	if earlier, ok, _ := k.agents.PeekOrAdd(agent, m); ok {
		return earlier
	}
	return m
}

// A Mind is this process's copy of one agent's memory.
type Mind struct {
	Key    *Key
	keeper *Keeper
	agent  Agent

	mu        sync.Mutex
	sources   []*Source
	secretive []*Source // those of them that held secrets
	segment   *segment  // the latest
	hashes    int       // in sources
	last      int64     // the serial up to which nothing is missing
	gone      int64     // the serial of the latest source that has gone
	dropped   int       // sources that have gone since the store was last told
	foreign   time.Time // of the latest source that another key made
	crowded   time.Time // of the latest source that went for want of room

	writing sync.Mutex
	open    *batch // guarded by mu
}

// A batch is the sources that arrive while those before them are written.
type batch struct {
	sources []*Source
	done    chan struct{}
	err     error
}

// Recall returns the memory with all that any gateway has recorded so far. If it cannot, the memory says so.
func (m *Mind) Recall(ctx context.Context) (Memory, error) {
	m.mu.Lock()
	after := m.last
	m.mu.Unlock()
	added, err := m.keeper.store.Sources(ctx, m.agent, after)
	m.mu.Lock()
	defer m.mu.Unlock()
	memory := m.take(added)
	if err != nil {
		memory.Doubt = "the memory cannot be read"
	}
	return memory, err
}

// take adds the sources that are new, lets the old ones go, and returns the memory. The caller holds m.mu.
func (m *Mind) take(added []*Source) Memory {
	for _, s := range added {
		switch {
		case s.Serial <= m.last:
			continue
		case s.Cleared:
			m.sources, m.secretive, m.segment, m.hashes, m.foreign, m.crowded = nil, nil, nil, 0, time.Time{}, time.Time{}
		case s.Key != m.Key.id:
			m.foreign = s.Time
		default:
			m.sources, m.hashes, m.segment = append(m.sources, s), m.hashes+s.size(), m.segment.with(s)
			if s.SecretHashes != nil {
				m.secretive = append(m.secretive, s)
			}
		}
		m.last = s.Serial
	}
	now := m.keeper.Now()
	for len(m.sources) > 0 && (len(m.sources) > MaxSources || m.hashes > MaxHashes || now.Sub(m.sources[0].Time) >= Life) {
		m.gone, m.crowded, m.hashes, m.sources = m.sources[0].Serial, m.sources[0].Time, m.hashes-m.sources[0].size(), m.sources[1:]
		if m.dropped++; len(m.secretive) > 0 && m.secretive[0].Serial == m.gone {
			m.secretive = m.secretive[1:]
		}
	}
	memory := Memory{Sources: slices.Clip(m.sources), secretive: slices.Clip(m.secretive), Now: now}
	if now.Sub(m.foreign) < Recent {
		memory.Doubt = "a gateway with another key recorded it"
	} else if now.Sub(m.crowded) < Recent {
		memory.Doubt = "the memory is full"
	}
	return memory
}

// Current returns those of an agent's stored sources that are neither cleared, faded nor past the bounds.
func Current(stored []*Source, now time.Time) []*Source {
	first, hashes := len(stored), 0
	for i, s := range slices.Backward(stored) {
		if hashes += s.size(); s.Cleared || now.Sub(s.Time) >= Life || hashes > MaxHashes || len(stored)-i > MaxSources {
			break
		}
		first = i
	}
	return stored[first:]
}

func (s *Source) size() int { return len(s.Hashes) + 2*len(s.SecretHashes) }

// Record stores sources, so that every gateway's next Recall has them. Callers that come together share one write.
func (m *Mind) Record(ctx context.Context, sources []*Source) error {
	m.mu.Lock()
	b, leads := m.open, m.open == nil
	if leads {
		b = &batch{done: make(chan struct{})}
		m.open = b
	}
	b.sources = append(b.sources, sources...)
	m.mu.Unlock()
	if leads {
		m.writing.Lock()
		b.err = m.write(ctx, b)
		m.writing.Unlock()
		close(b.done)
	}
	<-b.done
	return b.err
}

func (m *Mind) write(ctx context.Context, b *batch) error {
	m.mu.Lock()
	m.open = nil
	var drop int64
	if m.dropped >= trimEvery {
		// The last source to go stays in the store, so that a gateway that starts later finds the memory full too.
		drop, m.dropped = m.gone, 0
	}
	m.mu.Unlock()
	for _, s := range b.sources {
		s.Time = m.keeper.Now()
	}
	previous, err := m.keeper.store.AddSources(ctx, m.agent, b.sources, drop)
	m.mu.Lock()
	defer m.mu.Unlock()
	if err == nil && previous <= m.last { // otherwise the next Recall reads them, after those of another gateway
		m.take(b.sources)
	}
	return err
}
