package model

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify/internal/reading"
)

// A Model is a set of weights. It is safe for concurrent use.
type Model struct {
	// table is an open-addressed hash table, read where it lies, so that a program has nothing to load.
	// Parsing the weights into a map would add over ten milliseconds to every start of a gateway.
	// A slot is a feature's key and then its weights, or all zeros.
	table string
}

const (
	slots    = 1 << 16
	keySize  = 7 // with 55 bits, two features that share a key are too unlikely to matter
	slotSize = keySize + Outputs

	// MaxFeatures leaves enough slots free for a search to end soon.
	MaxFeatures = slots * 5 / 16
)

// Bytes returns the model as it is embedded.
func (m *Model) Bytes() []byte { return []byte(m.table) }

func (m *Model) weights(slot int) string { return m.table[slot*slotSize+keySize:][:Outputs] }

// find returns the slot that holds key, or else the free one where it belongs.
func find[T string | []byte](table T, key uint64) (slot int, found bool) {
	for slot = int(key>>32) & (slots - 1); ; slot = (slot + 1) & (slots - 1) {
		if held := eightBytes(table[slot*slotSize:]) << 8 >> 8; held == key || held == 0 {
			return slot, held == key
		}
	}
}

// key is never 0, and is the same on every machine.
func key(f reading.Feature) uint64 {
	return fold(fold(digest(f.Kind)^digest(f.A)*multiplier)^digest(f.B))>>8 | 1
}

const multiplier = 0x9e3779b97f4a7c15

func fold(x uint64) uint64 {
	high, low := bits.Mul64(x, multiplier)
	return high ^ low
}

// digest reads a string in overlapping pieces, since a loop over its bytes would take most of a score's time.
func digest(s string) uint64 {
	n := len(s)
	h := uint64(n) * multiplier
	switch {
	case n >= 8:
		for rest := s; len(rest) > 8; rest = rest[8:] {
			h = fold(h ^ eightBytes(rest))
		}
		h ^= eightBytes(s[n-8:])
	case n >= 4:
		h ^= fourBytes(s) | fourBytes(s[n-4:])<<32
	case n > 0:
		h ^= uint64(s[0]) | uint64(s[n/2])<<8 | uint64(s[n-1])<<16
	}
	return fold(h)
}

func fourBytes(s string) uint64 {
	_ = s[3]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24
}

func eightBytes[T string | []byte](s T) uint64 {
	_ = s[7]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 | uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}

// Format writes weights as sorted lines of tab-separated text.
func Format(weights map[reading.Feature]Weights) string {
	lines := make([]string, 0, len(weights))
	for f, w := range weights {
		line := []byte(f.Kind + "\t" + f.A + "\t" + f.B)
		for _, weight := range w {
			line = strconv.AppendInt(append(line, '\t'), int64(weight), 10)
		}
		lines = append(lines, string(line)+"\n")
	}
	slices.Sort(lines)
	header := fmt.Sprintf("# Written by `make train`. A feature in three columns, then its weights times %d for %v and %v.\n", Unit, catalog.Categories(), Flags)
	return header + strings.Join(lines, "")
}

// Parse reads what [Format] writes.
func Parse(file string) (*Model, error) {
	lines := strings.Split(strings.TrimSpace(strings.ReplaceAll(file, "\r", "")), "\n")[1:]
	if len(lines) > MaxFeatures {
		return nil, fmt.Errorf("%d features are more than the model's table holds", len(lines))
	}
	table := make([]byte, slots*slotSize)
	for _, line := range lines {
		cells := strings.Split(line, "\t")
		if len(cells) != 3+Outputs {
			return nil, fmt.Errorf("%q is not a feature and its %d weights", line, Outputs)
		}
		k := key(reading.Feature{Kind: cells[0], A: cells[1], B: cells[2]})
		i, taken := find(table, k)
		if taken {
			return nil, fmt.Errorf("%q has the key of an earlier feature", line)
		}
		slot := table[i*slotSize:]
		binary.LittleEndian.PutUint64(slot, k)
		for output, cell := range cells[3:] {
			weight, err := strconv.ParseInt(cell, 10, 8)
			if err != nil {
				return nil, fmt.Errorf("read the weights of %q: %w", line, err)
			}
			slot[keySize+output] = byte(weight)
		}
	}
	return &Model{string(table)}, nil
}
