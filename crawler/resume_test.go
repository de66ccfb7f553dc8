package crawler

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/crawler/source"
	"github.com/toolward/toolward/db/catalogdb"
	"github.com/toolward/toolward/db/crawldb"
	"github.com/toolward/toolward/internal/testenv/crawltest"
	"github.com/toolward/toolward/internal/testenv/wait"
)

const killedWorkers = 4

var registryTarget = []source.Target{{Kind: source.Registry}}

func crawlUntilKilled(path, base string) {
	store, err := catalogdb.Open(context.Background(), path, classifier)
	if err == nil {
		_, err = New(store, Options{Config: source.Config{URLs: crawltest.URLs(base)}, Workers: killedWorkers}).Crawl(context.Background(), registryTarget, nil)
	}
	fmt.Fprintln(os.Stderr, "the crawl ended before it was killed:", err)
	os.Exit(1)
}

// publishMany lists n packages, ten to a page. The downloads of those from the held one on hang the first time.
func (r *rig) publishMany(n, held int) (hanging func() int) {
	var rows []any
	var mu sync.Mutex
	count := 0
	for i := range n {
		name := fmt.Sprint("server-", i)
		r.PublishNPM(name, "1.0.0", crawltest.Source("read_"+name), nil)
		rows = append(rows, crawltest.Row("com.example/"+name, "1.0.0", crawltest.NPMPackages("1.0.0", name)))
		if i >= held {
			r.Interpose("/npm"+crawltest.TarballPath(name, "1.0.0"), func(w http.ResponseWriter, req *http.Request) {
				mu.Lock()
				count++
				hang := count <= killedWorkers
				mu.Unlock()
				if hang {
					<-req.Context().Done()
				}
				_, _ = w.Write(crawltest.Tarball(crawltest.Source("read_" + name)))
			})
		}
	}
	r.PublishRegistry(10, rows...)
	return func() int { mu.Lock(); defer mu.Unlock(); return count }
}

func TestKilledCrawlLosesAndRepeatsNothing(t *testing.T) {
	r := newRig(t)
	hanging := r.publishMany(60, 25)
	child := exec.Command(os.Args[0], "as-crawler", r.path, r.URL)
	child.Stderr = os.Stderr
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	defer child.Process.Kill() //nolint:errcheck // for a test that fails early
	wait.Until(t, "every worker to be in a download", func() bool { return hanging() == killedWorkers })
	if err := child.Process.Kill(); err != nil || child.Wait() == nil {
		t.Fatalf("kill: %v", err)
	}
	equal(t, "it was killed midway", r.stats().Tools > 0 && r.stats().Tools < 60, true)

	r.expect(r.crawl("registry"), crawldb.Done, "60 read")
	equal(t, "servers and tools", fmt.Sprint(r.stats().Servers, r.stats().Tools), "60 60")
	equal(t, "pages, in two passes", len(r.Requests("/v0.1/servers")), 12)
	equal(t, "downloads, with those that the kill cut off", len(r.Requests(".tgz")), 60+killedWorkers)
	equal(t, "runs", len(must(NewDesk(r.catalog).Runs(t.Context(), 10))(t)), 1)
	for i := range 60 {
		changes := r.history(fmt.Sprint("server-", i))
		equal(t, "history", len(changes) == 2 && changes[0].Kind == catalog.ServerAdded, true)
	}
}

func TestStoppedCrawlResumes(t *testing.T) {
	r := newRig(t)
	r.options.Workers = killedWorkers
	hanging := r.publishMany(20, 8)
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { _, err := New(r.catalog, r.options).Crawl(ctx, registryTarget, nil); ended <- err }()
	wait.Until(t, "every worker to be in a download", func() bool { return hanging() == killedWorkers })
	stop()
	equal(t, "the error is the context's", errors.Is(<-ended, context.Canceled), true)
	equal(t, "state", must(NewDesk(r.catalog).Runs(t.Context(), 1))(t)[0].State, crawldb.Interrupted)

	var shown strings.Builder
	run := must(New(r.catalog, r.options).Crawl(t.Context(), registryTarget, NewDisplay(&shown, false)))(t)
	equal(t, "outcomes", Outcomes(run), "20 read")
	equal(t, "it says that it resumes", strings.HasPrefix(shown.String(), "Resuming the crawl of registry"), true)
}

func TestTwoCrawlersShareOneRun(t *testing.T) {
	r := newRig(t)
	r.publishMany(40, 40)
	other := must(catalogdb.Open(t.Context(), r.path, classifier))(t)
	defer other.Close()
	var both sync.WaitGroup
	for _, store := range []*catalogdb.Catalog{r.catalog, other} {
		both.Go(func() {
			if run, err := New(store, r.options).Crawl(t.Context(), registryTarget, nil); err != nil || run.Outcomes["read"]+run.Outcomes["unchanged"] != 40 {
				t.Errorf("got %s, %v; want 40 servers", Outcomes(run), err)
			}
		})
	}
	both.Wait()
	equal(t, "tools", r.stats().Tools, 40)
}

// background runs f until the test ends.
func background(t *testing.T, f func(context.Context, *slog.Logger)) {
	var running sync.WaitGroup
	running.Go(func() { f(t.Context(), slog.New(slog.DiscardHandler)) })
	t.Cleanup(running.Wait)
}

func TestRequestsAreCarriedOut(t *testing.T) {
	r := newRig(t)
	r.PublishNPM("notes", "1.0.0", crawltest.Source("list_notes"), nil)
	desk := NewDesk(r.catalog)
	for _, text := range []string{"registry", r.path, r.URL, "list=" + r.URL, "npm:../x", "npm:x@../../y", "github:a/..", "npm:x?y", ""} {
		if _, err := desk.RequestPackage(t.Context(), text); !errors.Is(err, ErrBadRequest) {
			t.Errorf("%q: got %v, want a refusal", text, err)
		}
	}
	hopeless := must(desk.RequestSource(t.Context(), "smithery"))(t)
	queued := must(desk.RequestPackage(t.Context(), "npm:notes"))(t)
	equal(t, "the same request again", must(desk.RequestPackage(t.Context(), " NPM:notes"))(t).ID, queued.ID)

	background(t, New(r.catalog, r.options).ServeRequests)
	wait.Until(t, "the request", func() bool { return must(desk.store.Run(t.Context(), queued.ID))(t).State == crawldb.Done })
	equal(t, "tools", toolNames(r.record("notes")), "list_notes")
	equal(t, "a source that is not there", must(desk.store.Run(t.Context(), hopeless.ID))(t).State, crawldb.Failed)
}

func TestTooManyRequestsAreRefused(t *testing.T) {
	desk := NewDesk(newRig(t).catalog)
	for i := range maxWaiting {
		must(desk.RequestPackage(t.Context(), fmt.Sprint("npm:p", i)))(t)
	}
	_, err := desk.RequestPackage(t.Context(), "npm:one-more")
	equal(t, "busy", errors.Is(err, ErrBusy), true)
}

func TestScheduleKeepsTheCatalogFresh(t *testing.T) {
	r := newRig(t)
	r.PublishNPM("notes", "1.0.0", crawltest.Source("a"), nil)
	background(t, func(ctx context.Context, log *slog.Logger) {
		New(r.catalog, r.options).CrawlEvery(ctx, 20*time.Millisecond, []source.Target{{Kind: source.NPM, Name: "notes"}}, log)
	})
	wait.Until(t, "the first crawl", func() bool { return r.stats().Tools == 1 })
	r.PublishNPM("notes", "1.1.0", crawltest.Source("a", "b"), nil)
	wait.Until(t, "the new version", func() bool { return r.stats().Tools == 2 })
}
