package ledgerdb

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/guard/flow"
)

// Sources implements flow.Store.
func (s *Ledger) Sources(ctx context.Context, agent flow.Agent, after int64) ([]*flow.Source, error) {
	sources, err := db.Collect(ctx, s.db, scanSource, "SELECT serial, seen, facts, hashes FROM agent_memory WHERE organization = $1 AND agent = $2 AND serial > $3 ORDER BY serial",
		agent.Organization, db.Text(agent.Name), after)
	if err != nil {
		return nil, fmt.Errorf("read an agent's memory: %w", err)
	}
	return sources, nil
}

func scanSource(row db.Scanner) (*flow.Source, error) {
	var seen int64
	var hashes []byte
	source := new(flow.Source)
	if err := row.Scan(&source.Serial, &seen, db.JSON(source), &hashes); err != nil {
		return nil, err
	}
	source.Time, source.Hashes = fromMicros(seen), make([]uint32, len(hashes)/4)
	_, err := binary.Decode(hashes, binary.LittleEndian, source.Hashes)
	return source, err
}

// AddSources implements flow.Store.
func (s *Ledger) AddSources(ctx context.Context, agent flow.Agent, sources []*flow.Source, gone flow.Trim) (previous int64, err error) {
	organization, name := agent.Organization, db.Text(agent.Name)
	write := func(tx db.Querier) error {
		if previous, err = db.Column[int64](tx.QueryRow(ctx, "SELECT coalesce(max(serial), 0) FROM agent_memory WHERE organization = $1 AND agent = $2", organization, name)); err != nil {
			return err
		}
		if gone.Before != 0 {
			for _, gap := range append(gone.Gaps, flow.Gap{Before: gone.Before}) {
				if _, err := tx.Exec(ctx, "DELETE FROM agent_memory WHERE organization = $1 AND agent = $2 AND serial > $3 AND serial < $4", organization, name, gap.After, gap.Before); err != nil {
					return err
				}
			}
		}
		// A serial is at least the time, so that it still rises after all of an agent's rows have gone.
		serial := max(previous, s.Now().UnixMicro())
		for _, source := range sources {
			serial++
			source.Serial = serial
			facts, _ := json.Marshal(source)                                                                      // it has only plain fields
			hashes, _ := binary.Append(make([]byte, 0, 4*len(source.Hashes)), binary.LittleEndian, source.Hashes) // as has this
			if _, err := tx.Exec(ctx, "INSERT INTO agent_memory (organization, agent, serial, seen, facts, hashes) VALUES ($1, $2, $3, $4, $5, $6)",
				organization, name, serial, source.Time.UnixMicro(), db.Text(string(facts)), hashes); err != nil {
				return err
			}
		}
		return nil
	}
	if s.db.IsPostgres() {
		err = s.db.WriteAlongside(ctx, func(tx *db.Tx) error {
			// One agent's writes take turns, so that its serials are committed in order.
			lock := int32(crc32.ChecksumIEEE([]byte(organization+name)) % counterLocks)
			if _, err := tx.Exec(ctx, "SELECT pg_advisory_xact_lock('agent_memory'::regclass::oid::int, $1::int)", lock); err != nil {
				return err
			}
			return write(tx)
		})
	} else {
		s.queue.writing.Lock()
		err = s.writeDirect(write)
		s.queue.writing.Unlock()
	}
	if err != nil {
		return 0, fmt.Errorf("add to an agent's memory: %w", err)
	}
	return previous, nil
}

// ClearMemory makes every gateway forget what an agent has been shown.
func (s *Ledger) ClearMemory(ctx context.Context, agent flow.Agent) error {
	mark := &flow.Source{Cleared: true, Time: s.Now()}
	if _, err := s.AddSources(ctx, agent, []*flow.Source{mark}, flow.Trim{}); err != nil {
		return err
	}
	_, err := s.db.Exec(ctx, "DELETE FROM agent_memory WHERE organization = $1 AND agent = $2 AND serial < $3", agent.Organization, db.Text(agent.Name), mark.Serial)
	return err
}

// Agents returns the names of an organization's agents that have a memory.
func (s *Ledger) Agents(ctx context.Context, organization string) ([]string, error) {
	return db.Collect(ctx, s.db, db.Column[string], "SELECT DISTINCT agent FROM agent_memory WHERE organization = $1 ORDER BY agent", organization)
}

// Remembered returns the results that an agent's gateways go by, oldest first.
func (s *Ledger) Remembered(ctx context.Context, agent flow.Agent) ([]*flow.Source, error) {
	sources, err := s.Sources(ctx, agent, 0)
	return flow.Current(sources, s.Now()), err
}
