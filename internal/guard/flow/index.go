package flow

import (
	"iter"
	"slices"
	"sync/atomic"
)

// segmentHashes is how many hashes share one filter, unless a single source has more.
const segmentHashes = 16 << 10

// A segment is some sources in a row. Its Bloom filter rules them all out for nearly every hash that they lack,
// and then, by the hash's mark for each, all but the one that holds it. So a source needs no order or index of its own. It grows while it is read.
type segment struct {
	bits    []atomic.Uint64
	hashes  int
	sources int
}

// probe returns the word of the filter that a hash falls in, and its six bits there.
func (g *segment) probe(h uint32) (word *atomic.Uint64, bits uint64) {
	mixed := uint64(h) * 0x9E3779B97F4A7C15
	return &g.bits[uint64(h)*uint64(len(g.bits))>>32], 1<<(mixed>>58) | 1<<(mixed>>52&63) | 1<<(mixed>>46&63) | 1<<(mixed>>40&63) | 1<<(mixed>>34&63) | 1<<(mixed>>28&63)
}

func (g *segment) mayHold(h uint64) bool {
	word, bits := g.probe(uint32(h))
	return word.Load()&bits == bits
}

// with puts a source in the segment, or in a new one if that is full or nil, and returns which. One goroutine at a time may call it.
func (g *segment) with(s *Source) *segment {
	if g == nil || g.hashes+len(s.Hashes) > segmentHashes {
		g = &segment{bits: make([]atomic.Uint64, max(segmentHashes, len(s.Hashes)))}
	}
	for _, h := range s.Hashes {
		word, bits := g.probe(h)
		word.Or(bits)
		word, bits = g.probe(mark(h, g.sources))
		word.Or(bits)
	}
	s.segment, s.before = g, g.sources
	g.hashes, g.sources = g.hashes+len(s.Hashes), g.sources+1
	return g
}

// mark is what stands in the filter for a hash of the segment's nth source.
func mark(h uint32, n int) uint32 { return h + uint32(n+1)*0x9E3779B1 }

// has reports whether the source holds a hash.
func (s *Source) has(h uint64) bool {
	return s.segment != nil && s.segment.mayHold(uint64(mark(uint32(h), s.before))) && slices.Contains(s.Hashes, uint32(h))
}

// holding yields the sources that hold a hash, latest first.
func (m Memory) holding(h uint64) iter.Seq[*Source] {
	return func(yield func(*Source) bool) {
		for i := len(m.Sources) - 1; i >= 0; i-- {
			if s := m.Sources[i]; !s.segment.mayHold(h) {
				i = m.segmentStart(i)
			} else if s.has(h) && !yield(s) {
				return
			}
		}
	}
}

// segmentStart returns the index of the first source that is left of the segment at an index.
func (m Memory) segmentStart(i int) int {
	if i < m.spared {
		return i - m.Sources[i].before
	}
	return max(i-m.Sources[i].before, m.spared)
}

// holds reports whether any source has a hash.
func (m Memory) holds(h uint64) bool {
	for range m.holding(h) {
		return true
	}
	return false
}
