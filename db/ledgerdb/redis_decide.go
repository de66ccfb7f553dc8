package ledgerdb

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	"github.com/toolward/toolward/internal/audit"
)

var errCountLost = errors.New("a count must be rebuilt")

// decideInRedis is decide against the sums in Redis. If another process changes one meanwhile, it decides again.
// Under the exclusive lock the database has every charge, and its sums replace those in Redis.
func (w *sharedWrite) decideInRedis(ctx context.Context, shares []share) (err error) {
	keys := w.counters.keys()
	marks := baseMarks(keys, shares)
	counts, failure := w.redis.ask(ctx, keys, nil)
	for failure == nil {
		if !w.exclusive {
			if shares, err = sumsAsShares(keys, marks, counts); err != nil {
				return err
			}
		}
		w.now = w.Now()
		drafts := column(w.entries, func(e *audit.Entry) *audit.Entry { return new(*e) })
		sums, err := w.decide(shares, drafts)
		if err != nil {
			return err
		}
		if len(countersOf(w.refunds, drafts)) > 0 || w.exclusive {
			w.sent = true
			if counts, failure = w.redis.ask(ctx, keys, w.swapArguments(keys, marks, counts, sums)); failure != nil || len(counts) > 0 {
				continue
			}
		}
		for i, draft := range drafts {
			*w.entries[i] = *draft
		}
		break
	}
	w.redis.note(failure)
	for _, e := range w.entries {
		if failure != nil && len(e.Charges) > 0 {
			e.RefuseUncounted()
		}
	}
	return nil
}

// baseMarks returns what each count's sum in Redis begins with, if it includes the base share as that is now.
func baseMarks(keys []string, shares []share) []string {
	bases := map[string]string{}
	for _, s := range shares {
		if s.key == s.counter {
			bases[s.counter] = s.buckets
		}
	}
	return column(keys, func(key string) string { return fmt.Sprintf("%.12x ", sha256.Sum256([]byte(bases[key]))) })
}

// sumsAsShares returns each sum from Redis as its count's one share, or errCountLost.
func sumsAsShares(keys, marks, counts []string) ([]share, error) {
	shares := make([]share, len(keys))
	for i, key := range keys {
		buckets, current := strings.CutPrefix(counts[i], marks[i])
		if !current {
			return nil, errCountLost
		}
		shares[i] = share{counter: key, buckets: buckets}
	}
	return shares, nil
}

func (w *sharedWrite) swapArguments(keys, marks, expected []string, sums audit.Counts) (args []any) {
	for i, key := range keys {
		id := w.counters[key]
		args = append(args, expected[i], marks[i]+sums.At(id, w.now).String(), (id.Window + redisLinger).Milliseconds())
	}
	return args
}
