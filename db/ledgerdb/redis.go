package ledgerdb

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"

	"github.com/toolward/toolward/db"
)

const (
	redisTimeout = 2 * time.Second
	// redisProbePause comes between the questions to a Redis that has stalled.
	redisProbePause = 100 * time.Millisecond
	// redisLinger keeps a count that has come back to zero, so that its next use need not rebuild it.
	redisLinger = time.Hour
	// lost stands for a count that Redis does not have, or cannot vouch for.
	lost = "?"
)

var errStalled = fmt.Errorf("it has not answered for %v", redisTimeout)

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
	stalled atomic.Bool
}

// silenceRedis stops the client from printing each failed connection. The store reports an outage once.
var silenceRedis = sync.OnceFunc(logging.Disable)

// UseRedis keeps the counts of limits in the Redis at location, the value of --counters. Call it before the first use.
func (s *Ledger) UseRedis(ctx context.Context, location string, log *slog.Logger) error {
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
		return fmt.Errorf("open counters %s: %w", db.Describe(u), errors.Join(withTLSHint(err, options), r.client.Close()))
	}
	if s.redis = r; s.db.IsPostgres() {
		s.share = " " + rand.Text()
	}
	return nil
}

// withTLSHint explains what a Redis does when it and its client disagree about TLS: it says nothing, or hangs up.
func withTLSHint(err error, options *redis.Options) error {
	switch {
	case options.TLSConfig != nil && timedOut(err):
		return fmt.Errorf("no answer to a TLS handshake within %v; if this Redis does not use TLS, write redis://", redisTimeout)
	case options.TLSConfig == nil && (errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET)):
		return fmt.Errorf("it hung up (%w); if this Redis uses TLS, write rediss://", err)
	case timedOut(err):
		return errStalled
	}
	return err
}

func timedOut(err error) bool {
	failure, ok := errors.AsType[net.Error](err)
	return ok && failure.Timeout()
}

// ask is swap for a write, which calls with no limit share. After one has timed out, none waits until Redis answers again.
func (r *redisCounts) ask(ctx context.Context, keys []string, args []any) ([]string, error) {
	if r.stalled.Load() {
		return nil, errStalled
	}
	counts, err := r.swap(ctx, keys, args)
	if timedOut(err) {
		r.stalled.Store(true)
		go r.awaitAnswer(context.WithoutCancel(ctx))
	}
	return counts, err
}

// awaitAnswer ends a stall once Redis answers or fails promptly, as it does when the client is closed.
func (r *redisCounts) awaitAnswer(ctx context.Context) {
	defer r.stalled.Store(false)
	for {
		if _, err := r.swap(ctx, nil, nil); !timedOut(err) {
			return
		}
		time.Sleep(redisProbePause)
	}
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
