-- A crawl's bookkeeping. It shares the catalog's transactions, so that a task is done exactly when its results are stored.

CREATE TABLE crawl_runs (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    run_key    TEXT NOT NULL, -- a digest of what was asked, by which the same command finds the run again
    request    TEXT NOT NULL, -- the source, if the run was queued for a server to do
    finished   BOOLEAN NOT NULL DEFAULT FALSE,
    updated_at BIGINT NOT NULL,
    run        TEXT NOT NULL  -- crawldb.Run
);
CREATE UNIQUE INDEX crawl_runs_open ON crawl_runs (run_key) WHERE NOT finished;

-- The tasks of the runs that are not finished. A job in the queue stands for one batch.
CREATE TABLE crawl_tasks (
    run_id   BIGINT NOT NULL REFERENCES crawl_runs (id) ON DELETE CASCADE,
    task_key TEXT NOT NULL,
    batch    BIGINT NOT NULL,
    task     TEXT, -- null once done
    PRIMARY KEY (run_id, task_key)
);
CREATE INDEX crawl_tasks_pending ON crawl_tasks (run_id, batch) WHERE task IS NOT NULL;

CREATE TABLE crawl_problems (
    id      INTEGER PRIMARY KEY,
    run_id  BIGINT NOT NULL REFERENCES crawl_runs (id) ON DELETE CASCADE,
    failure BOOLEAN NOT NULL,
    message TEXT NOT NULL,
    UNIQUE (run_id, message)
);

-- What saves work next time: validators, checkpoints, and what each release was found to hold.
CREATE TABLE crawl_notes (
    note_key TEXT PRIMARY KEY,
    note     TEXT NOT NULL
);
