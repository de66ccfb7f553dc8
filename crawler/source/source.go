// Package source learns about servers from registries, directories, packages,
// files and running servers. It turns a [Target] into observations and into
// [Task] values that lead to more. It stores nothing and schedules nothing.
// The table in sources.go lists the sources, and says how to add one.
//
// It is not API.
package source

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"runtime"
	"sync"
	"time"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/crawler/internal/fetch"
	"github.com/toolward/toolward/internal/index/identity"
	"github.com/toolward/toolward/internal/netguard"
	"github.com/toolward/toolward/internal/sandbox"
	"github.com/toolward/toolward/internal/sandbox/npmrc"
)

// Config holds the operator's settings. The zero value knows no host but npm's own registry.
type Config struct {
	URLs         URLs
	GitHubToken  string
	SmitheryKey  string
	MirrorKey    string
	AllowAddress []string        // private ranges that URLs in crawled data may reach
	Rate         float64         // see [fetch.Options]
	Timeout      time.Duration   // how long a host or a running server may stay silent
	Second       time.Duration   // the unit of the waits between attempts; by default, a second
	Full         bool            // list everything, not only what has changed
	Requested    bool            // the targets may come from anyone
	ID           string          // the ID to give a command, folder, archive, remote or bare list of tools
	Follow       *bool           // go on from a listing to its tools; by default, unless it came from a file
	Advisories   *bool           // ask OSV about packages; by default, unless they are the starter's or may be private
	Images       bool            // go on from a listing to its container image, if it has no other tools
	Archives     string          // if set, the folder in which downloads are kept
	Sandbox      sandbox.Backend // if set, packages are also run
}

// URLs are the base URLs of the services.
type URLs struct {
	NPM, PyPI, GitHub, Registry, Docker, Smithery, OSV string
}

// PublicURLs returns the services' own addresses. npm's comes from npm's configuration.
func PublicURLs() URLs {
	return URLs{
		PyPI:     "https://pypi.org",
		GitHub:   "https://api.github.com",
		Registry: "https://registry.modelcontextprotocol.io",
		Docker:   "https://desktop.docker.com/mcp/catalog/v3/catalog.yaml",
		Smithery: "https://api.smithery.ai",
		OSV:      "https://api.osv.dev",
	}
}

// Memory gives back what earlier results held.
type Memory interface {
	// Note returns nil if there is none.
	Note(ctx context.Context, key string) ([]byte, error)
	// Listings returns what every source has said under a listing's id.
	Listings(ctx context.Context, id string) ([]catalog.Listing, error)
}

// A Reader reads the targets of one crawl. It is safe for concurrent use.
type Reader struct {
	config  Config
	targets []Target
	memory  Memory
	public  *netguard.Guard // for URLs that came from crawled data
	guard   *netguard.Guard // also admits what the operator configured
	client  *fetch.Client
	remotes *http.Client // on the public guard

	inspectors inspectors
	sandboxes  chan struct{} // bounds how many packages run at once

	npm        func() (*npmClient, error) // lazy, because it may have to run npm
	npmDefault func() string              // likewise
}

// NewReader returns a reader of the targets. It makes no request. Close it after use.
func NewReader(ctx context.Context, config Config, targets []Target, memory Memory) (*Reader, error) {
	r := &Reader{config: config, targets: targets, memory: memory}
	r.inspectors, r.sandboxes = newInspectors(), make(chan struct{}, runtime.GOMAXPROCS(0))
	u := config.URLs
	configured := []string{u.PyPI, u.GitHub, u.Registry, u.Docker, u.Smithery, u.OSV}
	mirrors := 0
	for _, t := range targets {
		if t.Kind == Mirror && t.URL != "" && config.MirrorKey != "" {
			if mirrors++; mirrors > 1 {
				return nil, errors.New("a licence key is sent to one site only: crawl each mirror on its own")
			}
		}
		configured = append(configured, t.URL)
	}
	var err error
	if r.public, err = netguard.New(config.AllowAddress...); err != nil {
		return nil, fmt.Errorf("--crawl-allow: %w", err)
	}
	if r.guard, err = r.public.With(configured...); err != nil {
		return nil, err
	}
	r.client, r.remotes = r.newClient(r.guard), r.public.Client(0)
	r.npmDefault = sync.OnceValue(func() string { return askNPMDefault(ctx) })
	r.npm = sync.OnceValues(func() (*npmClient, error) {
		settings, err := npmrc.Load(ctx, u.NPM)
		if err != nil {
			return nil, err
		}
		guard, err := r.public.With(settings.Registries()...)
		if err != nil {
			return nil, err
		}
		c := &npmClient{settings: settings, guard: guard, Client: r.newClient(guard)}
		context.AfterFunc(ctx, c.Close)
		return c, nil
	})
	return r, nil
}

func (r *Reader) newClient(g *netguard.Guard) *fetch.Client {
	return fetch.New(fetch.Options{Guard: g, Rate: r.config.Rate, Timeout: r.config.Timeout, Second: r.config.Second})
}

// Close drops idle connections and worker processes.
func (r *Reader) Close() {
	r.inspectors.Close()
	r.client.Close()
	r.remotes.CloseIdleConnections()
}

// Start begins on a target, by its index. It reads what is local, or holds
// something that must not be stored in a queue, and turns the rest into tasks.
// It passes its results to emit and stops at emit's first error.
func (r *Reader) Start(ctx context.Context, target int, emit func(Result) error) error {
	t := r.targets[target]
	switch t.Kind {
	case Starter:
		return emit(r.starter(ctx, target))
	case File:
		return r.path(ctx, target, emit)
	case Command:
		return emit(r.command(ctx, t))
	case Remote:
		return emit(r.namedRemote(ctx, t))
	case Mirror:
		if t.Path != "" {
			return r.mirrorPath(ctx, t, emit)
		}
		return r.mirrorSite(ctx, t, emit)
	}
	return emit(Result{Next: []Task{{Kind: t.Kind, Name: t.Name, Version: t.Version, Target: target, Named: true}}})
}

// Do does one task. Doing it twice does no harm.
func (r *Reader) Do(ctx context.Context, t Task) Result {
	s, ok := lookUpSource(t.Kind)
	if !ok || s.step == nil || t.Target < 0 || t.Target >= len(r.targets) {
		return failure(fmt.Errorf("unknown kind of task %q", t.Kind))
	}
	if t.IsDirectoryPage() {
		return r.directoryPage(ctx, t, s)
	}
	result := s.step(r, ctx, t)
	if t.For != "" && len(result.Errors) > 0 && len(result.Observations) == 0 {
		reason := "it is not there"
		if status := fetch.Status(result.Errors[0]); status != http.StatusNotFound && status != http.StatusGone {
			reason = "the lookup failed"
		}
		result.observe(catalog.Listing{ID: t.For, Source: catalog.Source{Kind: identity.Attempt}, Failure: fmt.Sprintf("%s could not be read: %s.", t, reason)}, nil)
	}
	return result
}

// recall reads a note into v. A note that cannot be read only costs the work that it would have saved.
func (r *Reader) recall(ctx context.Context, key string, v any) bool {
	data, err := r.memory.Note(ctx, key)
	return err == nil && data != nil && json.Unmarshal(data, v) == nil
}

// follows reports whether listings that came from a target lead on to their tools.
func (r *Reader) follows(target int) bool {
	if r.config.Follow != nil {
		return *r.config.Follow
	}
	return r.targets[target].Kind != File
}
