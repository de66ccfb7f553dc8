package source

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/index/mirror"
	"github.com/toolward/toolward/internal/mcp/tooldef"
)

// A Task is one step of a crawl: a page, a package or a remote server. It is
// stored as JSON, so it holds no credential: it refers to its target for those.
type Task struct {
	Kind    catalog.SourceKind `json:"kind"`
	Name    string             `json:"name,omitempty"`
	Version string             `json:"version,omitempty"`
	URL     string             `json:"url,omitempty"` // one that was found in crawled data
	Target  int                `json:"target,omitempty"`
	// Named means that the operator asked for this very thing, so that its failure fails the crawl.
	Named bool `json:"named,omitempty"`
	// For is the id of the listing that led here. If the task finds nothing, its record says why.
	For string `json:"for,omitempty"`

	Page Page `json:"page,omitzero"`
	// Listing and Tools are what a directory said of a server, for the task to complete.
	Listing *catalog.Listing  `json:"listing,omitempty"`
	Tools   *catalog.Snapshot `json:"tools,omitempty"`
}

// A Page is a place in a paged listing.
type Page struct {
	Number int    `json:"number,omitempty"` // from 0
	Cursor string `json:"cursor,omitempty"`
	Seen   string `json:"seen,omitempty"` // a digest of the page before, to notice a server that repeats itself
	Window window `json:"window,omitzero"`
	Search search `json:"search,omitzero"`

	Listed  int       `json:"listed,omitempty"` // servers on the pages before
	Total   int       `json:"total,omitempty"`  // servers that the directory says it has, if it says
	Stopped time.Time `json:"stopped,omitzero"` // when an earlier crawl first gave up on these pages
}

// Key is equal for tasks that would do the same work.
func (t Task) Key() string {
	key := fmt.Sprintf("%s %q %q %q", t.Kind, t.Name, t.Version, t.URL)
	if t.IsPage() && t.URL == "" {
		key += fmt.Sprintf(" %d %d", t.Target, t.Page.Number)
	}
	if t.Listing != nil && t.Listing.Source.Kind == List { // a page's entry must not stand in for a catalog's
		key += " " + t.Listing.Source.Name
	}
	return key
}

// IsPage reports whether the task discovers servers, rather than reading one.
func (t Task) IsPage() bool {
	switch t.Kind {
	case NPM, PyPI, GitHub, OCI, MCPB, Remote:
		return false
	}
	return t.Listing == nil
}

// IsDirectoryPage reports whether the task is one of the pages of a directory that the operator asked for.
func (t Task) IsDirectoryPage() bool { return t.Named && t.IsPage() }

// String names the task in a message.
func (t Task) String() string {
	switch {
	case t.Listing != nil:
		return t.Listing.ID
	case t.Kind == Remote:
		return t.Name
	case !t.IsPage():
		return strings.TrimSuffix(fmt.Sprintf("%s:%s@%s", t.Kind, t.Name, t.Version), "@")
	case t.URL != "":
		return publicURL(t.URL)
	case t.Page.Number > 0:
		return fmt.Sprintf("%s, page %d", t.Kind, t.Page.Number+1)
	}
	return string(t.Kind)
}

// An Outcome is what a crawl achieved for one server.
type Outcome string

// The outcomes.
const (
	Read       Outcome = "read"      // its tools were obtained
	Unchanged  Outcome = "unchanged" // its tools were known already, and nothing was downloaded
	Listed     Outcome = "listed"    // it is recorded, and nobody looked for its tools
	Mirrored   Outcome = "mirrored"  // its record was taken from another Toolward
	Unknown    Outcome = "tools unknown"
	NeedsLogin Outcome = "needs credentials"
	Withdrawn  Outcome = "withdrawn"
	Blocked    Outcome = "blocked" // by the address guard
	Failed     Outcome = "failed"
)

// Outcomes returns every outcome, in the order in which they are reported.
func Outcomes() []Outcome {
	return []Outcome{Read, Unchanged, Listed, Mirrored, Unknown, NeedsLogin, Withdrawn, Blocked, Failed}
}

// A Result is what came of a target or a task.
type Result struct {
	Observations []catalog.Observation
	Mirrored     *mirror.Batch
	Next         []Task
	Counts       map[Outcome]int
	// Warnings are for the operator. Each names its subject.
	Warnings []string
	// Errors are what could not be read. The rest of the result stands, unless the task is tried again.
	Errors []error
	// Coverage is set for a page of a directory.
	Coverage *Coverage

	// Notes are for [Memory], once the observations are stored.
	Notes map[string][]byte
	// Checkpoints are notes that hold only if the whole crawl ends with no passing fault.
	Checkpoints map[string][]byte

	total int // of a directory's servers, if this page says
}

func failure(err error) Result {
	return Result{Errors: []error{err}, Counts: map[Outcome]int{Failed: 1}}
}

func (r *Result) fail(err error) {
	r.Errors = append(r.Errors, err)
	r.count(Failed)
}

func (r *Result) count(o Outcome) {
	if r.Counts == nil {
		r.Counts = map[Outcome]int{}
	}
	r.Counts[o]++
}

func (r *Result) warn(format string, args ...any) {
	r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...))
}

// observe is the one way into Observations, so that nothing is published untidied.
func (r *Result) observe(l catalog.Listing, s *catalog.Snapshot) {
	r.Observations = append(r.Observations, catalog.Observation{Listing: tidy(l), Snapshot: s})
	if s != nil && s.Method != catalog.Static { // an inferred schema is not the server's fault
		if faults := tooldef.SchemaFaults(s.Tools); faults != "" {
			r.warn("%s: %s", l.ID, faults)
		}
	}
}

func (r *Result) note(key string, v any)       { r.Notes = withNote(r.Notes, key, v) }
func (r *Result) checkpoint(key string, v any) { r.Checkpoints = withNote(r.Checkpoints, key, v) }

func withNote(notes map[string][]byte, key string, v any) map[string][]byte {
	if notes == nil {
		notes = map[string][]byte{}
	}
	if data, err := json.Marshal(v); err == nil {
		notes[key] = data
	}
	return notes
}

// list records what a directory says of a server, and goes on to its tools if the target follows.
func (r *Reader) list(result *Result, target int, o catalog.Observation) {
	result.observe(o.Listing, o.Snapshot)
	next, ok := lead(o.Listing)
	if !ok && o.Snapshot == nil {
		next, ok = r.artifactTask(o.Listing)
	}
	switch {
	case o.Listing.Deleted:
		result.count(Withdrawn)
	case ok && r.follows(target):
		next.Target, next.For = target, o.Listing.ID
		result.Next = append(result.Next, next)
	case o.Snapshot != nil:
		result.count(Read)
	default:
		result.count(Listed)
	}
}

// lead returns the best way from a listing to its tools. A repository counts only if it is
// the server's whole identity: anyone can name a harmless repository beside another package.
func lead(l catalog.Listing) (Task, bool) {
	for _, kind := range []catalog.SourceKind{NPM, PyPI} {
		for _, p := range l.Packages {
			if p.Registry == string(kind) && validName(kind, p.Identifier) {
				return Task{Kind: kind, Name: p.Identifier, Version: p.Version}, true
			}
		}
	}
	for _, remote := range l.Remotes {
		if !strings.ContainsAny(remote.URL, "{}$<>") && webURL(remote.URL) != "" {
			return Task{Kind: Remote, Name: l.ID, URL: webURL(remote.URL)}, true
		}
	}
	if name, ok := strings.CutPrefix(l.ID, "github:"); ok && validName(GitHub, name) && len(l.Packages) == 0 {
		return Task{Kind: GitHub, Name: name}, true
	}
	return Task{}, false
}

// listedTools returns a snapshot of tools that someone else listed, or nil: an empty list means unknown.
func listedTools(tools []catalog.Tool, version string, complete bool, notes ...string) *catalog.Snapshot {
	if len(tools) == 0 {
		return nil
	}
	sighting := catalog.Sighting{Version: version, Method: catalog.Listed, Complete: complete, Notes: notes}
	sighting.NamesOnly = !slices.ContainsFunc(tools, func(t catalog.Tool) bool { return t.Description != "" || t.InputSchema != nil })
	return &catalog.Snapshot{Sighting: sighting, Tools: tools}
}

// baseURL returns the address of a task's service: the one that came with its target, else the setting.
func (r *Reader) baseURL(t Task, setting, flag string) (string, error) {
	own := ""
	if target := r.targets[t.Target]; target.Kind == t.Kind {
		own = target.URL
	}
	if base := cmp.Or(own, setting); base != "" {
		return strings.TrimRight(base, "/"), nil
	}
	return "", fmt.Errorf("no address is configured: pass %s", flag)
}
