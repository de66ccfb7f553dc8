package flow

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

// Whatever goes and is spared, the bounds hold, all that is left can be found, and a memory that was given out stays as it was.
func TestShelfStaysInOrder(t *testing.T) {
	random, now := rand.New(rand.NewPCG(1, 2)), time.Now()
	var f shelf
	for serial := range uint32(6000) {
		now = now.Add(time.Duration(random.IntN(3000)) * time.Millisecond)
		s := &Source{Serial: int64(serial), Time: now, Hashes: make([]uint32, 1+random.IntN(400+800*int(serial/3000)))}
		if s.Hashes[0] = (serial + 1) * 2654435761; random.IntN(6) < int(serial/1000) {
			s.Outsiders = Page
		}
		before, was := f.sources, slices.Clone(f.sources)
		f.add(s)
		f.trim(now)
		if len(f.sources) > MaxSources || f.hashes > MaxHashes || !slices.Equal(before, was) {
			t.Fatalf("after %d: %d sources and %d hashes, or an earlier memory has changed", serial, len(f.sources), f.hashes)
		}
		memory := Memory{Sources: f.sources, spared: f.spared}
		if left := f.sources[random.IntN(len(f.sources))]; !slices.Contains(slices.Collect(memory.holding(uint64(left.Hashes[0]))), left) {
			t.Fatalf("after %d: source %d is not found", serial, left.Serial)
		}
	}
}
