package crawler

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/crawler/source"
	"github.com/toolward/toolward/db/catalogdb"
	"github.com/toolward/toolward/db/crawldb"
)

// maxWaiting is how many requested crawls may wait at once.
const maxWaiting = 100

// Errors of a request. Their text is fit to show to whoever asked.
var (
	ErrBadRequest = errors.New("this cannot be crawled")
	ErrBusy       = errors.New("too many crawls are waiting; try again later")
)

// A Desk takes requests for crawls and shows how crawls went. It needs only the
// database: the requests are carried out by whoever runs [Crawler.ServeRequests] on it.
type Desk struct{ store *crawldb.Store }

// NewDesk returns the desk of a catalog.
func NewDesk(c *catalogdb.Catalog) *Desk { return &Desk{crawldb.New(c.DB())} }

// RequestPackage queues a crawl of one package, written as for [source.ParsePackage],
// or returns the one that is waiting already. The text may come from anyone.
func (d *Desk) RequestPackage(ctx context.Context, text string) (crawldb.Run, error) {
	target, err := source.ParsePackage(text)
	if err != nil {
		return crawldb.Run{}, fmt.Errorf("%w: %w", ErrBadRequest, err)
	}
	return d.request(ctx, target)
}

// RequestSource is [Desk.RequestPackage] for the operator, who may also name a whole source at its configured address.
func (d *Desk) RequestSource(ctx context.Context, text string) (crawldb.Run, error) {
	if source.IsDirectory(text) {
		return d.request(ctx, source.Target{Kind: catalog.SourceKind(text)})
	}
	return d.RequestPackage(ctx, text)
}

func (d *Desk) request(ctx context.Context, target source.Target) (crawldb.Run, error) {
	waiting, err := d.store.Requested(ctx)
	if err != nil {
		return crawldb.Run{}, err
	}
	if len(waiting) >= maxWaiting {
		return crawldb.Run{}, ErrBusy
	}
	return d.store.Open(ctx, requestKey(target), target.String(), target.String())
}

func requestKey(target source.Target) string { return "request " + target.String() }

// Request returns the latest crawl that was requested of a package, or [db.ErrNotFound], and how many requests are ahead of it.
func (d *Desk) Request(ctx context.Context, text string) (run crawldb.Run, ahead int, err error) {
	target, err := source.ParsePackage(text)
	if err != nil {
		return run, 0, fmt.Errorf("%w: %w", ErrBadRequest, err)
	}
	if run, err = d.store.Latest(ctx, requestKey(target)); err != nil || !run.Finished.IsZero() {
		return run, 0, err
	}
	waiting, err := d.store.Requested(ctx)
	return run, max(slices.IndexFunc(waiting, func(r crawldb.Run) bool { return r.ID == run.ID }), 0), err
}

// Starter returns the latest crawl of the starter, or [db.ErrNotFound].
func (d *Desk) Starter(ctx context.Context) (crawldb.Run, error) {
	return d.store.LatestWithPrefix(ctx, starterKey)
}

// Runs returns the latest crawls, however they were started, newest first.
func (d *Desk) Runs(ctx context.Context, limit int) ([]crawldb.Run, error) {
	return d.store.Runs(ctx, limit)
}

// Problems returns what went wrong in a crawl. They are for the operator alone.
func (d *Desk) Problems(ctx context.Context, id int64) ([]crawldb.Problem, error) {
	return d.store.Problems(ctx, id)
}

// ServeRequests carries out requested crawls, one at a time and oldest first, until ctx ends.
func (c *Crawler) ServeRequests(ctx context.Context, log *slog.Logger) {
	for pause := time.Duration(0); sleep(ctx, pause); {
		waiting, err := c.store.Requested(ctx)
		for i := 0; i < len(waiting) && err == nil; i++ {
			var run crawldb.Run
			run, err = c.serveRequest(ctx, waiting[i], logWatcher{log})
			logEnd(ctx, log, run, err)
		}
		if pause = time.Second; err != nil {
			pause = time.Minute
		}
	}
}

func (c *Crawler) serveRequest(ctx context.Context, found crawldb.Run, w Watcher) (crawldb.Run, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var reader *source.Reader
	target, err := source.ParseTarget(found.Request)
	if err == nil {
		config := c.options.Config
		config.Requested = true
		reader, err = source.NewReader(ctx, config, []source.Target{target}, memory{c.store, c.catalog})
	}
	if err != nil { // it will never work, so it must not hold up the others
		return c.store.Update(ctx, found.ID, func(u crawldb.Update) error {
			u.Run.State, u.Run.Failures, u.Run.Finished = crawldb.Failed, 1, time.Now().UTC()
			u.Run.Reason = source.Explain(err)
			_, err := u.AddProblem(ctx, crawldb.Problem{Failure: true, Message: err.Error()})
			return err
		})
	}
	defer reader.Close()
	return c.carryOut(ctx, found, reader, 1, w)
}
