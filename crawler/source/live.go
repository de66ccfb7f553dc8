package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/crawler/internal/fetch"
	"github.com/toolward/toolward/internal/mcp/probe"
	"github.com/toolward/toolward/internal/mcp/transport"
	"github.com/toolward/toolward/internal/netguard"
)

// command lists the tools of a local server. Its arguments may hold
// paths and secrets, so only a digest of them tells it from another.
func (r *Reader) command(ctx context.Context, t Target) Result {
	answer, err := probe.Command(ctx, t.Argv, probe.Options{Timeout: r.config.Timeout})
	argv := slices.Clone(t.Argv)
	for i, arg := range argv { // "node server.js" is another server in another folder
		if abs, err := filepath.Abs(arg); err == nil && exists(abs) {
			argv[i] = abs
		}
	}
	program := stem(t.Argv[0])
	l := catalog.Listing{
		ID: cmp.Or(r.config.ID, "command:"+program+"-"+fingerprint(argv...)), Source: catalog.Source{Kind: Command},
		Facts: catalog.Facts{Name: cmp.Or(answer.Name, program)},
	}
	return r.answered(ctx, t.String(), l, answer, err)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// namedRemote lists the tools at a URL that the operator gave, which may be private and may hold a credential.
func (r *Reader) namedRemote(ctx context.Context, t Target) Result {
	guard, err := r.public.With(t.URL)
	if err != nil {
		return failure(err)
	}
	client := guard.Client(0)
	defer client.CloseIdleConnections()
	answer, err := r.askRemote(ctx, client, t.URL, 0)

	shown := publicURL(t.URL)
	_, name, _ := strings.Cut(shown, "://")
	// What was left out of the URL may be what picks the server.
	if u, err := url.Parse(t.URL); err == nil && (u.RawQuery != "" || strings.Contains(shown, "{secret}")) {
		name += "#" + fingerprint(u.Path, withoutCredentials("?"+u.RawQuery))
	}
	l := catalog.Listing{ID: cmp.Or(r.config.ID, "remote:"+name), Source: catalog.Source{Kind: Remote}, Facts: catalog.Facts{
		Name: answer.Name, Remotes: []catalog.Remote{{URL: shown}},
	}}
	return r.answered(ctx, shown, l, answer, err)
}

// foundRemote lists the tools at a URL from a listing, for that listing's record and no other. The source
// names the URL, because several listings may share the id and each name a remote of its own.
func (r *Reader) foundRemote(ctx context.Context, t Task) Result {
	visit, err := r.client.Visit(ctx, t.URL, r.remotes.Transport)
	if err != nil {
		return failure(err)
	}
	client := *r.remotes
	client.Transport = visit
	answer, err := r.askRemote(ctx, &client, t.URL, visit.Delay)
	if limit := visit.End(); limit != nil && (err != nil || len(answer.Snapshot.TextNotes) > 0) {
		return failure(limit) // it says nothing about the server
	}
	var result Result
	if key := "posture " + t.Name + " " + t.URL; answer.Snapshot != nil || errors.Is(err, probe.ErrNeedsCredentials) {
		result.note(key, answer.Auth)
	} else {
		r.recall(ctx, key, &answer.Auth) // being down is no change of posture
	}
	result.record(catalog.Listing{ID: t.Name, Source: catalog.Source{Kind: Remote, Name: t.URL}, Facts: catalog.Facts{Auth: answer.Auth}}, answer, err)
	result.Observations[0].Listing.Name = "" // the directory's stands
	return result
}

func (r *Reader) askRemote(ctx context.Context, client *http.Client, address string, delay time.Duration) (probe.Result, error) {
	timeout := cmp.Or(r.config.Timeout, probe.DefaultTimeout) + delay
	return probe.Remote(ctx, address, probe.Options{Client: client, Header: http.Header{"User-Agent": {fetch.UserAgent}}, Timeout: timeout})
}

// answered records what a server that the operator named has said. One that says nothing gets
// no record; if it has one already, the failure is added to what it said last time.
func (r *Reader) answered(ctx context.Context, subject string, l catalog.Listing, answer probe.Result, err error) Result {
	var result Result
	key := "answer " + l.ID
	if l.Auth = answer.Auth; answer.Snapshot != nil {
		answer.Snapshot.Texts = withoutOwnData(answer.Snapshot.Texts)
	}
	if answer.Snapshot != nil || errors.Is(err, probe.ErrNeedsCredentials) {
		result.note(key, l)
	} else if !r.recall(ctx, key, &l) {
		return failure(fmt.Errorf("%s: %w", subject, err))
	}
	result.record(l, answer, err)
	for i, err := range result.Errors {
		result.Errors[i] = fmt.Errorf("%s: %w", subject, err)
	}
	if result.Counts[NeedsLogin] > 0 {
		result.warn("%s: tools unknown: %v", subject, probe.ErrNeedsCredentials)
	}
	return result
}

// record observes a probe's answer. The error's own text may hold paths and URLs, so the record gets only its kind.
func (r *Result) record(l catalog.Listing, answer probe.Result, err error) {
	refusal, refused := errors.AsType[*transport.StatusError](err)
	switch {
	case err == nil:
		r.count(Read)
	case answer.Snapshot != nil:
		l.Failure = "The last attempt to list its tools broke off."
		answer.Snapshot.Notes = []string{"The list broke off."}
		r.fail(err)
	case errors.Is(err, probe.ErrNeedsCredentials):
		l.Failure = "The server lists its tools only to those who have credentials."
		r.count(NeedsLogin)
	case errors.Is(err, netguard.ErrBlocked):
		l.Failure = "Its address is not public, so it was not contacted."
		r.Errors = append(r.Errors, err)
		r.count(Blocked)
	case refused:
		l.Failure = fmt.Sprintf("The server answered the last attempt to list its tools with status %d.", refusal.Status)
		r.fail(err)
	default:
		l.Failure = "The server did not answer the last attempt to list its tools."
		r.fail(err)
	}
	if answer.Snapshot != nil {
		for _, note := range answer.Snapshot.TextNotes {
			r.warn("%s: %s", l.ID, note)
		}
		answer.Snapshot.Time = time.Time{} // when it is stored
		answer.Snapshot.ReadToEnd = err == nil && !answer.Snapshot.Complete
	}
	r.observe(l, answer.Snapshot)
}
