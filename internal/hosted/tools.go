package hosted

import (
	"context"
	"errors"
	"time"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify"
	"github.com/toolward/toolward/internal/crawler/probe"
	"github.com/toolward/toolward/internal/oauth"
	"github.com/toolward/toolward/internal/plain"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/vault"
)

const listTimeout = 30 * time.Second

// List asks a server for its tools, and stores them. If the server does not give them all, the
// known ones stay and its Problem says why. The error is the database's alone.
func (h *Hub) List(ctx context.Context, s team.Server) error {
	if s.Kind == team.Laptop {
		return nil
	}
	a, err := h.Access(s)
	var result probe.Result
	if err == nil && s.Kind == team.Remote {
		result, err = probe.Remote(ctx, a.URL, probe.Options{Timeout: listTimeout, Client: h.clientFor(s), Header: a.Header})
	} else if err == nil {
		result, err = probe.Command(ctx, a.Argv, probe.Options{Env: a.environment(), Dir: a.Dir})
	}
	var problem string
	switch {
	case err == nil:
		return h.NoteTools(ctx, s.ID, result.Snapshot.Tools)
	case errors.Is(err, vault.ErrWrongKey):
		return nil // it may be this process's alone, and [Hub.Problem] finds it anew
	case errors.Is(err, oauth.ErrLoginNeeded) || result.Auth.Posture == catalog.AuthOAuth:
		problem = loginNeeded
	case errors.Is(err, probe.ErrNeedsCredentials):
		problem = "The server answered 401: it needs credentials, or has refused the ones that are stored."
	default:
		problem = team.Sentence(plain.Clip(a.scrub(err.Error()), 500))
	}
	return h.teams.SetProblem(ctx, s.ID, problem)
}

// NoteTools stores the whole list that a server gave. The first needs no review.
func (h *Hub) NoteTools(ctx context.Context, server string, live []catalog.Tool) error {
	return h.teams.EditTools(ctx, server, func(s *team.Server, tools *team.Tools) error {
		if tools.Live = live; s.Listed.IsZero() {
			tools.Accepted = live
		}
		s.Listed, s.Problem = h.State.Now(), ""
		return nil
	})
}

// Assess classifies an organization's tools. Nothing of them reaches the catalog.
func Assess(tools []catalog.Tool) []catalog.Entry {
	entries := make([]catalog.Entry, len(tools))
	for i, tool := range tools {
		entries[i] = catalog.Entry{Assessment: classify.Tool(tool), Tool: tool}
	}
	return entries
}
