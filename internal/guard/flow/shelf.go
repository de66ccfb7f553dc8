package flow

import (
	"slices"
	"time"
)

// A Loss says when the latest results of each kind were read that have since gone for want of room.
type Loss struct {
	Outsiders time.Time `json:"outsiders,omitzero"`
	Private   time.Time `json:"private,omitzero"`
}

// note adds another loss, unless that is from before a time.
func (l *Loss) note(other Loss, since time.Time) {
	if other.Outsiders.After(l.Outsiders) && other.Outsiders.After(since) {
		l.Outsiders = other.Outsiders
	}
	if other.Private.After(l.Private) && other.Private.After(since) {
		l.Private = other.Private
	}
}

// loss returns what it would mean to forget the source.
func (s *Source) loss() (l Loss) {
	if s.Outsiders != "" {
		l.Outsiders = s.Time
	}
	if s.Privacy == Private || s.Privacy == Sensitive || s.Secrets > 0 {
		l.Private = s.Time
	}
	return l
}

// routine reports whether a source can go without casting doubt on later calls, as a project's code and its builds can.
func (s *Source) routine() bool { return s.loss() == Loss{} }

func (s *Source) size() int { return len(s.Hashes) + 2*len(s.SecretHashes) }

// A shelf keeps an agent's sources within the bounds. It makes room from the oldest on, but spares the recent ones that
// are not routine while it has any that are, so that an hour of coding does not push out the issue that it began with.
// A slice that it has given out never changes.
type shelf struct {
	sources   []*Source
	secretive []*Source // those of them that held secrets
	segment   *segment  // the latest
	hashes    int       // in sources
	routine   int       // how many of them are that

	// The first sources may have been spared. They have segments of their own, since those around them have gone.
	spared, sparedHashes int
	sparedSegment        *segment

	lost Loss
}

func (f *shelf) add(s *Source) {
	f.sources, f.hashes, f.segment = append(f.sources, s), f.hashes+s.size(), f.segment.with(s)
	if s.routine() {
		f.routine++
	} else if s.SecretHashes != nil {
		f.secretive = append(f.secretive, s)
	}
}

// trim lets go of what has faded or is past the bounds, and returns how many sources that was.
func (f *shelf) trim(now time.Time) (gone int) {
	copied := false
	for len(f.sources) > 0 && (len(f.sources) > MaxSources || f.hashes > MaxHashes || now.Sub(f.sources[0].Time) >= Life) {
		first := f.sources[0]
		if f.routine == 0 || first.routine() || now.Sub(first.Time) >= Recent || f.spared > MaxSources/2 || f.sparedHashes > MaxHashes/2 {
			f.dropFirst()
			gone++
			continue
		} else if !copied {
			f.sources, copied = append(make([]*Source, 0, len(f.sources)+1), f.sources...), true
		}
		if next := f.sources[f.spared]; next.routine() {
			f.sources, f.hashes, f.routine = slices.Delete(f.sources, f.spared, f.spared+1), f.hashes-next.size(), f.routine-1
			f.sources[f.spared-1].followedByGap = true
			gone++
		} else {
			f.sources[f.spared] = new(*next)
			f.sparedSegment = f.sparedSegment.with(f.sources[f.spared])
			f.spared, f.sparedHashes = f.spared+1, f.sparedHashes+next.size()
		}
	}
	return gone
}

func (f *shelf) dropFirst() {
	s := f.sources[0]
	f.sources, f.hashes = f.sources[1:], f.hashes-s.size()
	f.lost.note(s.loss(), time.Time{})
	if s.routine() {
		f.routine--
	} else if s.SecretHashes != nil {
		f.secretive = f.secretive[1:]
	}
	if f.spared > 0 {
		f.spared, f.sparedHashes = f.spared-1, f.sparedHashes-s.size()
	}
}

// A Trim tells a store which sources have gone: those whose serials are below Before, or in one of the Gaps. The zero value is none.
type Trim struct {
	Before int64
	Gaps   []Gap
}

// A Gap is the serials between those of two sources that are kept.
type Gap struct{ After, Before int64 }

// gone returns which sources are not on the shelf, of all up to the latest. It gives each gap once.
func (f *shelf) gone(latest int64) Trim {
	trim := Trim{Before: latest + 1}
	if len(f.sources) > 0 {
		trim.Before = f.sources[0].Serial
	}
	for i, s := range f.sources[:f.spared] {
		gap := Gap{s.Serial, latest + 1}
		if i+1 < len(f.sources) {
			gap.Before = f.sources[i+1].Serial
		}
		if s.followedByGap {
			trim.Gaps, s.followedByGap = append(trim.Gaps, gap), false
		}
	}
	return trim
}
