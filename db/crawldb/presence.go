package crawldb

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"sync"
	"time"
)

// On PostgreSQL a worker shows that it lives by holding a lock, named after it, which ends with its connection.
// So the jobs of one that dies go to the others within moments, and those of one that is slow are never taken.

const rescueEvery = time.Second

const rescueJobs = `UPDATE river_job SET state = 'available', scheduled_at = now(), attempt = attempt - 1
	WHERE queue = $1 AND state = 'running' AND attempted_by[cardinality(attempted_by)] <> $2
	AND pg_try_advisory_xact_lock_shared(hashtextextended(attempted_by[cardinality(attempted_by)], 0))`

// keepAlive holds this worker's lock, and requeues the jobs of dead workers, until release is called.
func (q *Queue) keepAlive(ctx context.Context) (release func(), err error) {
	if !q.db.IsPostgres() {
		return func() {}, nil
	}
	conn, err := q.lockWorker(ctx)
	if err != nil {
		return nil, err
	}
	// It outlasts ctx, so that no job is rescued while this worker is still giving it up.
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	running.Go(func() {
		for {
			if conn == nil {
				conn, _ = q.lockWorker(ctx) // while the database is away, the crawl reports that
			} else if _, err := conn.ExecContext(ctx, rescueJobs, q.name, q.client.ID()); err != nil {
				conn = discard(conn)
			}
			select {
			case <-ctx.Done():
				discard(conn)
				return
			case <-time.After(rescueEvery):
			}
		}
	})
	return func() { cancel(); running.Wait() }, nil
}

func (q *Queue) lockWorker(ctx context.Context) (*sql.Conn, error) {
	conn, err := q.db.Writer().Conn(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := conn.ExecContext(ctx, `SELECT pg_advisory_lock(hashtextextended($1, 0))`, q.client.ID()); err != nil {
		return discard(conn), err
	}
	return conn, nil
}

// discard ends a connection, which the pool would otherwise keep with its lock. It returns nil.
func discard(conn *sql.Conn) *sql.Conn {
	if conn != nil {
		_ = conn.Raw(func(any) error { return driver.ErrBadConn }) // that error is the request
	}
	return nil
}
