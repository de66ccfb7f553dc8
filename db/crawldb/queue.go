package crawldb

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"log/slog"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/toolward/toolward/db"
)

// MaxAttempts is how often the queue hands out one batch.
const MaxAttempts = 12

// A Batch is a job: some tasks of a run. One job for each task would make the queue the bottleneck.
type Batch struct {
	Number int `json:"number"`
}

// Kind names the job for River.
func (Batch) Kind() string { return "crawl_batch" }

// A Queue hands one run's batches to a worker.
type Queue struct {
	client *river.Client[*sql.Tx]
	name   string
	db     *db.DB
}

// Queue returns the queue of a run. Until it is started it only takes jobs.
func (s *Store) Queue(ctx context.Context, run int64, worker river.Worker[Batch], concurrency int) (q *Queue, err error) {
	driver, quiet := s.driver(), slog.New(slog.DiscardHandler)
	if err := s.db.Migrating(ctx, func() error { return migrateQueue(ctx, driver, quiet) }); err != nil {
		return nil, fmt.Errorf("prepare the job queue: %w", err)
	}
	q = &Queue{db: s.db, name: fmt.Sprintf("crawl_%d", run)}
	workers := river.NewWorkers()
	river.AddWorker(workers, worker)
	q.client, err = river.NewClient(driver, &river.Config{
		Queues: map[string]river.QueueConfig{q.name: {MaxWorkers: concurrency}}, Workers: workers, Logger: quiet,
		ID:          rand.Text(),
		MaxAttempts: MaxAttempts,
		JobTimeout:  -1, // each step of a task has a limit of its own
		// Each page is known only from the one before, so a slow poll would slow the whole crawl.
		PollOnly: true, FetchCooldown: 5 * time.Millisecond, FetchPollInterval: 25 * time.Millisecond,
	})
	return q, err
}

func (s *Store) driver() riverdriver.Driver[*sql.Tx] {
	if s.db.IsPostgres() {
		return riverdatabasesql.New(s.db.Writer())
	}
	return riversqlite.New(s.db.Writer())
}

func migrateQueue(ctx context.Context, driver riverdriver.Driver[*sql.Tx], log *slog.Logger) error {
	migrator, err := rivermigrate.New(driver, &rivermigrate.Config{Logger: log})
	if err != nil {
		return err
	}
	// On SQLite two processes may migrate at once. The one that loses a step finds it done on its next try.
	for range 10 {
		if _, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil); err == nil || ctx.Err() != nil {
			break
		}
	}
	return err
}

// Add queues a batch with the update's transaction. Urgent ones go before the others.
func (q *Queue) Add(ctx context.Context, u Update, batch int, urgent bool) error {
	options := &river.InsertOpts{Queue: q.name, Priority: 2}
	if urgent {
		options.Priority = 1
	}
	_, err := q.client.InsertTx(ctx, u.Tx.SQL, Batch{batch}, options)
	return err
}

// Refill gives each batch that is not done a job that is due. River would leave the jobs of a killed
// process alone for an hour. On SQLite, if that process is in fact alive, a task may be done twice,
// but [Update.FinishTask] stores it once. On PostgreSQL running jobs are left to [Queue.keepAlive].
func (q *Queue) Refill(ctx context.Context, u Update) error {
	if _, err := u.Tx.Exec(ctx, `DELETE FROM river_job WHERE queue = $1 AND (state <> 'running' OR $2)`, q.name, !q.db.IsPostgres()); err != nil {
		return err
	}
	batches, err := db.Collect(ctx, u.Tx, db.Column[int], `SELECT batch FROM crawl_tasks WHERE run_id = $1 AND task IS NOT NULL
		EXCEPT SELECT CAST(args ->> 'number' AS BIGINT) FROM river_job WHERE queue = $2 ORDER BY 1`, u.Run.ID, q.name)
	for i := 0; i < len(batches) && err == nil; i++ {
		err = q.Add(ctx, u, batches[i], false)
	}
	return err
}

// Clear removes the queue's jobs.
func (q *Queue) Clear(ctx context.Context, u Update) error {
	_, err := u.Tx.Exec(ctx, `DELETE FROM river_job WHERE queue = $1`, q.name)
	return err
}

// Start hands out jobs until ctx ends. The function that it returns ends it, and waits for the workers.
func (q *Queue) Start(ctx context.Context) (stop func(), err error) {
	release, err := q.keepAlive(ctx)
	if err != nil {
		return nil, fmt.Errorf("start the job queue: %w", err)
	}
	ctx, cancel := context.WithCancel(ctx)
	if err := q.client.Start(ctx); err != nil {
		cancel()
		release()
		return nil, fmt.Errorf("start the job queue: %w", err)
	}
	return func() {
		cancel()
		<-q.client.Stopped()
		release()
	}, nil
}
