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
	// AddSources stores sources and sets their serials, and deletes those that have gone.
	// It returns the serial of the source that comes before them.
	AddSources(ctx context.Context, agent Agent, sources []*Source, gone Trim) (previous int64, err error)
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

	mu      sync.Mutex
	shelf   shelf
	last    int64     // the serial up to which nothing is missing
	dropped int       // sources that have gone since the store was last told
	foreign time.Time // of the latest source that another key made
	cleared time.Time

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
		memory.assumeWorst("the memory cannot be read")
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
			m.shelf, m.foreign, m.cleared = shelf{}, time.Time{}, s.Time
		case s.Key != m.Key.id:
			m.foreign = s.Time
		default:
			m.shelf.add(s)
		}
		if m.last = s.Serial; s.Lost != nil {
			m.shelf.lost.note(*s.Lost, m.cleared)
		}
	}
	now, f := m.keeper.Now(), &m.shelf
	m.dropped += f.trim(now)
	memory := Memory{Sources: slices.Clip(f.sources), secretive: slices.Clip(f.secretive), spared: f.spared, Now: now}
	if now.Sub(m.foreign) < Recent {
		memory.assumeWorst("a gateway with another key recorded it")
	} else if outsiders, private := now.Sub(f.lost.Outsiders) < Recent, now.Sub(f.lost.Private) < Recent; outsiders || private {
		memory.assume("the memory is full", outsiders, private)
	}
	return memory
}

// Current returns those of an agent's stored sources that are neither cleared nor faded.
func Current(stored []*Source, now time.Time) []*Source {
	for i, s := range slices.Backward(stored) {
		if s.Cleared || now.Sub(s.Time) >= Life {
			return stored[i+1:]
		}
	}
	return stored
}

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
	var gone Trim
	if m.dropped >= trimEvery {
		gone, m.dropped, b.sources[0].Lost = m.shelf.gone(m.last), 0, new(m.shelf.lost)
	}
	m.mu.Unlock()
	for _, s := range b.sources {
		s.Time = m.keeper.Now()
	}
	previous, err := m.keeper.store.AddSources(ctx, m.agent, b.sources, gone)
	m.mu.Lock()
	defer m.mu.Unlock()
	if err == nil && previous <= m.last { // otherwise the next Recall reads them, after those of another gateway
		m.take(b.sources)
	}
	return err
}
