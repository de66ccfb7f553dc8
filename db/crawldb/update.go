package crawldb

import (
	"context"
	"strings"
	"time"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/index/knowledge"
)

// maxProblems is how many problems of one run are kept. The rest are only counted.
const maxProblems = 1000

// maxProblemSize is in bytes. PostgreSQL cannot index much more.
const maxProblemSize = 2000

// An Update is one transaction on a run. Changes to its Run are stored at the end.
type Update struct {
	Run *Run
	Tx  *db.Tx
}

// Update runs f on a run, and returns the run as it then is.
func (s *Store) Update(ctx context.Context, id int64, f func(Update) error) (r Run, err error) {
	err = s.db.Write(ctx, func(tx *db.Tx) error {
		if r, err = scanRun(tx.QueryRow(ctx, selectRuns+`WHERE id = $1`, id)); err != nil {
			return err
		}
		if err := f(Update{&r, tx}); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, `UPDATE crawl_runs SET run = $2, finished = $3, updated_at = $4 WHERE id = $1`,
			id, db.JSON(&storedRun{&r, &r.Resume}), !r.Finished.IsZero(), time.Now().UnixMilli())
		return err
	})
	return r, err
}

func (u Update) changed(ctx context.Context, query string, args ...any) (bool, error) {
	return db.Changed(u.Tx.Exec(ctx, query, args...))
}

// AddTask adds a task to a batch, and reports true, unless the run has one with its key.
func (u Update) AddTask(ctx context.Context, batch int, key string, task []byte) (bool, error) {
	added, err := u.changed(ctx, `INSERT INTO crawl_tasks (run_id, task_key, batch, task) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`,
		u.Run.ID, db.Key(key), batch, db.Text(string(task)))
	if added {
		u.Run.Tasks++
	}
	return added, err
}

// FinishTask marks a task as done. It reports false if another worker has done so first.
func (u Update) FinishTask(ctx context.Context, key string) (bool, error) {
	first, err := u.changed(ctx, `UPDATE crawl_tasks SET task = NULL WHERE run_id = $1 AND task_key = $2 AND task IS NOT NULL`, u.Run.ID, db.Key(key))
	if first {
		u.Run.TasksDone++
	}
	return first, err
}

// DropTasks forgets the tasks of a run that has ended.
func (u Update) DropTasks(ctx context.Context) error {
	_, err := u.Tx.Exec(ctx, `DELETE FROM crawl_tasks WHERE run_id = $1`, u.Run.ID)
	return err
}

// AddProblem records a problem, and reports true, unless the run has the same one.
func (u Update) AddProblem(ctx context.Context, p Problem) (added bool, err error) {
	p.Message = strings.ToValidUTF8(p.Message[:min(len(p.Message), maxProblemSize)], "")
	if u.Run.Problems < maxProblems {
		added, err = u.changed(ctx, `INSERT INTO crawl_problems (run_id, failure, message) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`,
			u.Run.ID, p.Failure, db.Text(p.Message))
	} else {
		err = u.Tx.QueryRow(ctx, `SELECT NOT EXISTS (SELECT 1 FROM crawl_problems WHERE run_id = $1 AND message = $2)`, u.Run.ID, db.Text(p.Message)).Scan(&added)
	}
	if added {
		u.Run.Problems++
	}
	return added, err
}

// PutNotes stores notes by their keys.
func (u Update) PutNotes(ctx context.Context, notes map[string][]byte) error {
	for key, note := range notes {
		if _, err := u.Tx.Exec(ctx, `INSERT INTO crawl_notes (note_key, note) VALUES ($1, $2)
			ON CONFLICT (note_key) DO UPDATE SET note = excluded.note WHERE crawl_notes.note <> excluded.note`, db.Key(key), db.Text(string(note))); err != nil {
			return err
		}
	}
	return nil
}

// PutCrawl records the last crawl of a kind of source.
func (u Update) PutCrawl(ctx context.Context, kind catalog.SourceKind, crawl knowledge.Crawl) error {
	_, err := u.Tx.Exec(ctx, `INSERT INTO crawled_sources (kind, crawl) VALUES ($1, $2) ON CONFLICT (kind) DO UPDATE SET crawl = excluded.crawl`, string(kind), db.JSON(&crawl))
	return err
}

// Pending returns the tasks of a batch that are not done.
func (s *Store) Pending(ctx context.Context, run int64, batch int) ([][]byte, error) {
	return db.Collect(ctx, s.db, db.Column[[]byte], `SELECT task FROM crawl_tasks WHERE run_id = $1 AND batch = $2 AND task IS NOT NULL`, run, batch)
}
