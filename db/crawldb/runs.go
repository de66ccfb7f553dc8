// Package crawldb stores the crawler's runs, tasks and notes, and holds its job
// queue. All of it lives in the catalog's database and shares its transactions. It is not API.
package crawldb

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db"
)

const (
	keptRuns = 200
	// staleAfter is how long an interrupted run can be resumed. After that, what it did is out of date.
	staleAfter = 7 * 24 * time.Hour
	// silentAfter is how long a run may go without a heartbeat before it counts as interrupted.
	silentAfter = 2 * time.Minute
)

// A Store is the crawler's part of the database. It is safe for concurrent use.
type Store struct{ db *db.DB }

// New returns the store in a catalog's database.
func New(d *db.DB) *Store { return &Store{d} }

// A State is where a run stands.
type State string

// The states.
const (
	Queued      State = "queued"
	Running     State = "running"
	Interrupted State = "interrupted" // the same crawl, asked for again, resumes it
	Done        State = "done"
	Failed      State = "failed" // it ended, and a source that was asked for could not be read
)

// A Run is one crawl.
type Run struct {
	ID       int64     `json:"id"`
	Sources  string    `json:"sources"` // what was asked for, without credentials, arguments or folders
	State    State     `json:"state"`
	Started  time.Time `json:"started"`
	Finished time.Time `json:"finished,omitzero"`

	Tasks     int            `json:"tasks"` // so far: pages add more
	TasksDone int            `json:"tasks_done"`
	Outcomes  map[string]int `json:"outcomes"` // servers by what was achieved for them
	Added     int            `json:"added"`    // records
	Updates   int            `json:"updates"`  // to records, whether old or just added
	Removed   int            `json:"removed"`
	Problems  int            `json:"problems"`
	Failures  int            `json:"failures"` // of the sources that were asked for, as against what they led to
	// Reason says why the first of those failures came about. It names no host or path, so anyone may see it.
	Reason string `json:"reason,omitempty"`
	// Directories are the lists of servers that were asked for.
	Directories []Directory `json:"directories,omitempty"`

	Key     string `json:"-"`
	Request string `json:"-"`
	// Resume is the crawler's own.
	Resume Resume `json:"-"`
}

// A Directory says how much of a list of servers a run has read.
type Directory struct {
	Source  string `json:"source"`
	Listed  int    `json:"listed"`          // of a registry that is asked only for changes, the servers that changed
	Total   int    `json:"total,omitempty"` // if the directory says
	Partial bool   `json:"partial"`         // the run has given up on the rest
}

// Cover records how far a directory has been read. One that was read in part stays so.
func (r *Run) Cover(d Directory) {
	i := slices.IndexFunc(r.Directories, func(had Directory) bool { return had.Source == d.Source })
	if i < 0 {
		r.Directories = append(r.Directories, d)
		return
	}
	d.Partial = d.Partial || r.Directories[i].Partial
	r.Directories[i] = d
}

// Resume is what a crawl must know besides its tasks in order to carry on.
type Resume struct {
	Seeded      bool              `json:"seeded,omitempty"`    // every source has been started
	Transient   bool              `json:"transient,omitempty"` // a task was given up for a fault that may pass
	Checkpoints map[string][]byte `json:"checkpoints,omitempty"`
	// Kinds are the kinds of source that it has read from.
	Kinds map[catalog.SourceKind]bool `json:"kinds,omitempty"`
}

type storedRun struct {
	*Run
	Resume *Resume `json:"resume"`
}

const selectRuns = `SELECT id, run_key, request, updated_at, run FROM crawl_runs `

func scanRun(row db.Scanner) (r Run, err error) {
	var id, updated int64
	err = row.Scan(&id, &r.Key, &r.Request, &updated, db.JSON(&storedRun{&r, &r.Resume}))
	r.ID = id
	if r.State == Running && time.Since(time.UnixMilli(updated)) > silentAfter {
		r.State = Interrupted
	}
	if r.Outcomes == nil {
		r.Outcomes = map[string]int{}
	}
	return r, err
}

// Open returns the unfinished run with a key, or else a new one, queued.
// A request is the source for a server to crawl; see [Store.Requested].
func (s *Store) Open(ctx context.Context, key, sources, request string) (r Run, err error) {
	err = s.db.Write(ctx, func(tx *db.Tx) error {
		now := time.Now().UTC().Truncate(time.Millisecond)
		if _, err := tx.Exec(ctx, `DELETE FROM crawl_runs WHERE NOT finished AND updated_at < $1
			OR finished AND id <= (SELECT max(id) FROM crawl_runs) - $2`, now.Add(-staleAfter).UnixMilli(), keptRuns); err != nil {
			return err
		}
		if r, err = scanRun(tx.QueryRow(ctx, selectRuns+`WHERE run_key = $1 AND NOT finished`, key)); !errors.Is(err, db.ErrNotFound) {
			return err
		}
		r = Run{Key: key, Request: request, Sources: sources, State: Queued, Started: now, Outcomes: map[string]int{}}
		return tx.QueryRow(ctx, `INSERT INTO crawl_runs (run_key, request, updated_at, run) VALUES ($1, $2, $3, $4) RETURNING id`,
			key, request, now.UnixMilli(), db.JSON(&r)).Scan(&r.ID)
	})
	return r, err
}

// Run returns one run, or [db.ErrNotFound].
func (s *Store) Run(ctx context.Context, id int64) (Run, error) {
	return scanRun(s.db.QueryRow(ctx, selectRuns+`WHERE id = $1`, id))
}

// Runs returns the latest runs, newest first.
func (s *Store) Runs(ctx context.Context, limit int) ([]Run, error) {
	return db.Collect(ctx, s.db, scanRun, selectRuns+`ORDER BY id DESC LIMIT $1`, limit)
}

// Requested returns the unfinished runs that were queued for a server to do, oldest first.
func (s *Store) Requested(ctx context.Context) ([]Run, error) {
	return db.Collect(ctx, s.db, scanRun, selectRuns+`WHERE NOT finished AND request <> '' ORDER BY id`)
}

// Latest returns the newest run with this key, or [db.ErrNotFound].
func (s *Store) Latest(ctx context.Context, key string) (Run, error) {
	return scanRun(s.db.QueryRow(ctx, selectRuns+`WHERE run_key = $1 ORDER BY id DESC LIMIT 1`, key))
}

// LatestWithPrefix is [Store.Latest] for any key that starts with a plain word.
func (s *Store) LatestWithPrefix(ctx context.Context, word string) (Run, error) {
	return scanRun(s.db.QueryRow(ctx, selectRuns+`WHERE run_key LIKE $1 ORDER BY id DESC LIMIT 1`, word+"%"))
}

// LastFinished returns when a run with this key last ended, or the zero time.
func (s *Store) LastFinished(ctx context.Context, key string) (time.Time, error) {
	r, err := s.Latest(ctx, key)
	if errors.Is(err, db.ErrNotFound) {
		return time.Time{}, nil
	}
	return r.Finished, err
}

// A Problem is something that went wrong in a run. Its message is for the operator alone: it may name paths and hosts.
type Problem struct {
	Failure bool   `json:"failure"` // as against a warning
	Message string `json:"message"`
}

// Problems returns the first problems of a run.
func (s *Store) Problems(ctx context.Context, run int64) ([]Problem, error) {
	return db.Collect(ctx, s.db, func(row db.Scanner) (p Problem, err error) {
		err = row.Scan(&p.Failure, &p.Message)
		return p, err
	},
		`SELECT failure, message FROM crawl_problems WHERE run_id = $1 ORDER BY id`, run)
}

// Note returns a note, or nil.
func (s *Store) Note(ctx context.Context, key string) (note []byte, err error) {
	err = s.db.QueryRow(context.WithoutCancel(ctx), `SELECT note FROM crawl_notes WHERE note_key = $1`, db.Key(key)).Scan(&note)
	if errors.Is(err, db.ErrNotFound) {
		return nil, nil
	}
	return note, err
}
