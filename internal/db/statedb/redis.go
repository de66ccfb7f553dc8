package statedb

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"

	"github.com/toolward/toolward/internal/db"
	"github.com/toolward/toolward/internal/gateway"
)

const (
	redisTimeout = 2 * time.Second
	// redisLinger keeps a count that has come back to zero, so that its next use need not rebuild it.
	redisLinger = time.Hour
	// lost stands for a count that Redis does not have, or cannot vouch for.
	lost = "?"
)

var errCountLost = errors.New("a count must be rebuilt")

// swapScript replaces counts if all are as expected, and then returns nothing. Otherwise it returns them.
// For each key it takes the expected count, the new one, and how many milliseconds to keep that.
//
// A count is stamped with the replication id, which changes when Redis restarts or a replica is promoted.
// So one that comes back from an old snapshot is lost too. The sums are done in Go, where decimals are exact.
var swapScript = redis.NewScript(`
local stamp = string.match(redis.call('INFO', 'replication'), 'master_replid:(%x+)') .. ' '
local counts, expected = {}, true
for i, key in ipairs(KEYS) do
	local value = redis.call('GET', key)
	counts[i] = value and string.sub(value, 1, #stamp) == stamp and string.sub(value, #stamp + 1) or '` + lost + `'
	expected = expected and counts[i] == ARGV[3 * i - 2]
end
if not expected then
	return counts
end
for i, key in ipairs(KEYS) do
	redis.call('SET', key, stamp .. ARGV[3 * i - 1], 'PX', ARGV[3 * i])
end
return {}`)

// redisCounts hold the sums of counts for all the processes that share them.
type redisCounts struct {
	client  *redis.Client
	prefix  string
	log     *slog.Logger
	failing bool // guarded by queue.writing
}

// silenceRedis stops the client from printing each failed connection. The store reports an outage once.
var silenceRedis = sync.OnceFunc(logging.Disable)

// UseRedis keeps the counts of limits in the Redis at location, the value of --counters. Call it before the first use.
func (s *Store) UseRedis(ctx context.Context, location string, log *slog.Logger) error {
	u, err := db.ParseURL(location, "redis", "rediss")
	if err != nil {
		return fmt.Errorf("open counters: %w", err)
	}
	query := u.Query()
	prefix := cmp.Or(query.Get("prefix"), "toolward")
	query.Del("prefix")
	u.RawQuery = query.Encode()
	options, err := redis.ParseURL(u.String())
	if err != nil { // it may quote the URL
		return fmt.Errorf("open counters %s: the database's number or an option is invalid", db.Describe(u))
	}
	// A swap whose answer was lost may have been made, so it is not sent again.
	options.MaxRetries, options.DialerRetries, options.PoolSize = -1, 1, 2
	options.Protocol, options.DisableIdentity, options.ContextTimeoutEnabled = 2, true, true
	silenceRedis()
	r := &redisCounts{client: redis.NewClient(options), prefix: prefix + ":", log: log}
	if _, err := r.swap(ctx, nil, nil); err != nil {
		return fmt.Errorf("open counters %s: %w", db.Describe(u), errors.Join(err, r.client.Close()))
	}
	if s.redis = r; s.db.IsPostgres() {
		s.share = " " + rand.Text()
	}
	return nil
}

// swap runs swapScript. With no arguments it only reads.
func (r *redisCounts) swap(ctx context.Context, keys []string, args []any) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, redisTimeout)
	defer cancel()
	return swapScript.Run(ctx, r.client, column(keys, func(key string) string { return r.prefix + key }), args...).StringSlice()
}

// note logs the start and the end of an outage.
func (r *redisCounts) note(err error) {
	if err != nil && !r.failing {
		r.log.Error("calls with limits are denied until Redis answers", "error", err)
	} else if err == nil && r.failing {
		r.log.Info("Redis answers again")
	}
	r.failing = err != nil
}

func (r *redisCounts) close() error {
	if r == nil {
		return nil
	}
	return r.client.Close()
}

// decideInRedis is decide against the sums in Redis. If another process changes one meanwhile, it decides again.
func (w *sharedWrite) decideInRedis(ctx context.Context, shares []share) error {
	keys := w.counters.keys()
	counts, failure := w.redis.swap(ctx, keys, nil)
	for failure == nil {
		if slices.Contains(counts, lost) && !w.exclusive {
			return errCountLost
		}
		w.now = w.Now()
		drafts := column(w.entries, func(e *gateway.Entry) *gateway.Entry { return new(*e) })
		t, err := w.decide(ctx, rebuilt(keys, counts, shares), drafts)
		if err != nil {
			return err
		}
		if len(t.changed) > 0 || slices.Contains(counts, lost) {
			w.sent = true
			if counts, failure = w.redis.swap(ctx, keys, w.swapArguments(keys, counts, t)); failure != nil || len(counts) > 0 {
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

// rebuilt returns each count as a share of its own, or for one that is lost, its shares in the database.
func rebuilt(keys, counts []string, stored []share) (shares []share) {
	missing := map[string]bool{}
	for i, key := range keys {
		if missing[key] = counts[i] == lost; !missing[key] {
			shares = append(shares, share{counter: key, buckets: counts[i]})
		}
	}
	for _, s := range stored {
		if missing[s.counter] {
			shares = append(shares, s)
		}
	}
	return shares
}

func (w *sharedWrite) swapArguments(keys, expected []string, t *tally) (args []any) {
	for i, key := range keys {
		id := w.counters[key]
		args = append(args, expected[i], t.counts[id].encode(), (id.Window + redisLinger).Milliseconds())
	}
	return args
}
