package db

import (
	"sync"
	"sync/atomic"
)

// checkpoints do the write-ahead log's syncing and copying beside the writer. That leaves
// little for the checkpoint that a commit makes, and waits for, when the log is full.
type checkpoints struct {
	written atomic.Int64 // since the last began, in commits of [DB.WriteDirect]
	running sync.Mutex
}

const (
	checkpointEvery = 400
	// txWeight is what a [Tx] counts for. A crawl's writes hundreds of pages.
	txWeight = 20
)

// committed starts a checkpoint if one is due.
func (d *DB) committed(weight int64) {
	c := &d.checkpoints
	if d.IsPostgres() || c.written.Add(weight) < checkpointEvery || !c.running.TryLock() {
		return
	}
	c.written.Store(0)
	go func() {
		defer c.running.Unlock()
		_, _ = d.reader.Exec("PRAGMA wal_checkpoint(PASSIVE)") // if it fails, that commit does it all
	}()
}
