package crawler

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"time"

	"github.com/riverqueue/river"

	"github.com/toolward/toolward/crawler/internal/fetch"
	"github.com/toolward/toolward/crawler/source"
	"github.com/toolward/toolward/db/crawldb"
	"github.com/toolward/toolward/internal/text/plain"
)

const (
	// faultAttempts is how often a task is tried that meets a fault.
	faultAttempts = 4
	// leastWait keeps a time from having passed when River sees it. River would use its own, far longer, backoff.
	leastWait = 100 * time.Millisecond
	// quietWait is the longest wait, in seconds, that the operator is not told of.
	quietWait = 5
)

// worthRetrying gives every attempt, which is four minutes, to a task that is only told to slow down, and to
// a page of a directory, on which all the later ones depend. A first page that makes no sense is a wrong address.
func worthRetrying(t source.Task, e *fetch.Error, attempt int) bool {
	patient := e.Limited && t.Kind != source.Remote || t.IsDirectoryPage() && (t.Page.Number > 0 || e.Status >= http.StatusInternalServerError)
	return e.Retry && (e.Unsent || attempt < faultAttempts || patient && attempt < crawldb.MaxAttempts)
}

// postpone returns what brings a batch back for the tasks that met these errors. Waiting for a
// host's limit costs no attempt, unless the host was asked and the batch got nowhere.
func postpone(errs []*fetch.Error, progressed bool) error {
	if len(errs) == 0 {
		return nil
	}
	if i := slices.IndexFunc(errs, func(e *fetch.Error) bool { return !e.Limited || !e.Unsent && !progressed }); i >= 0 {
		return errs[i]
	}
	first := slices.MinFunc(errs, func(a, b *fetch.Error) int { return a.RetryAt.Compare(b.RetryAt) })
	return river.JobSnooze(max(time.Until(first.RetryAt), leastWait))
}

// NextRetry implements [river.Worker]. A longer Retry-After is kept by the HTTP client, for the whole host.
func (w *worker) NextRetry(job *river.Job[crawldb.Batch]) time.Time {
	wait := fetch.Backoff(job.Attempt, w.run.options.Second)
	return time.Now().Add(leastWait + wait + rand.N(wait/4+1))
}

// A notice tells the operator why the crawl stands still. It is not stored, since the wait may end well.
type notice struct {
	host, message string
	until         time.Time
}

func (w *worker) announce(t source.Task, err error, e *fetch.Error, attempt int) {
	second := w.run.options.Second
	wait := max(time.Until(e.RetryAt), fetch.Backoff(attempt, second))
	if wait <= quietWait*second {
		return
	}
	if t.IsDirectoryPage() {
		err = e // the rest of the message is for when it is given up
	}
	n := notice{e.Host, fmt.Sprintf("%s: %v; trying again in %v", t, err, wait.Round(second)), time.Now().Add(wait)}
	select {
	case w.run.notices <- n:
	default: // others are waiting to say the same
	}
}

// tell passes on one notice for each wait, however many tasks share it.
func (r *run) tell(n notice) {
	if n.until.Sub(r.noticed[n.host]) > quietWait*r.options.Second {
		r.noticed[n.host] = n.until
		r.watcher.Problem(crawldb.Problem{Message: plain.Clip(plain.Line(n.message), maxMessage)})
	}
}
