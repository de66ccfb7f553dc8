package hosted

import (
	"context"
	"errors"
	"time"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify"
	"github.com/toolward/toolward/internal/guard/review"
	"github.com/toolward/toolward/internal/mcp/oauth"
	"github.com/toolward/toolward/internal/mcp/probe"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/vault"
)

const listTimeout = 30 * time.Second

// List asks a server for its tools, and stores them. If the server does not give them all, the
// known ones stay and its Problem says why. The error is the database's alone.
// It uses nobody's own account, and so leaves a server that takes those to [Hub.ListAs].
func (h *Hub) List(ctx context.Context, s team.Server) error {
	if s.Kind == team.Laptop || s.Personal {
		return nil
	}
	a, err := h.Access(s)
	var result probe.Result
	if err == nil {
		result, err = h.probe(ctx, s, h.sharedRoute(s, a))
	}
	var problem string
	switch {
	case err == nil:
		return h.noteSnapshot(ctx, s, *result.Snapshot)
	case errors.Is(err, vault.ErrWrongKey):
		return nil // it may be this process's alone, and [Hub.Problem] finds it anew
	case errors.Is(err, oauth.ErrLoginNeeded) || result.Auth.Posture == catalog.AuthOAuth:
		problem = loginNeeded
	case errors.Is(err, probe.ErrNeedsCredentials):
		problem = "The server answered 401: it needs credentials, or has refused the ones that are stored."
	default:
		problem = a.problem(err)
	}
	return h.teams.SetProblem(ctx, s.ID, problem)
}

// noteSnapshot reviews all that a server said, so that a change is known before a client meets it.
func (h *Hub) noteSnapshot(ctx context.Context, s team.Server, snapshot catalog.Snapshot) error {
	if err := h.noteTools(ctx, s.ID, snapshot.Tools); err != nil {
		return err
	}
	definitions := review.AcceptedIn(catalog.Snapshot{Tools: snapshot.Tools})
	for _, text := range snapshot.Texts {
		definitions = append(definitions, review.OfText(text))
	}
	h.reviewer(s).Withheld(definitions...)
	return nil
}

// noteTools stores the whole list that a hosted server gave.
func (h *Hub) noteTools(ctx context.Context, server string, live []catalog.Tool) error {
	return h.teams.EditTools(ctx, server, func(s *team.Server, tools *team.Tools) error {
		if s.Listed.IsZero() {
			tools.Start(live)
		}
		tools.Replace(live)
		s.Listed, s.Problem = h.State.Now(), ""
		return nil
	})
}

// notePersonal stores the list that one person's account was shown. Unless no tools are known, it can only add notices.
func (h *Hub) notePersonal(ctx context.Context, server, grant string, list []catalog.Tool) error {
	return h.teams.EditTools(ctx, server, func(s *team.Server, tools *team.Tools) error {
		if len(tools.Live) == 0 && len(tools.Accepted) == 0 {
			tools.Start(list)
			s.Listed = h.State.Now()
		} else {
			tools.Note(list, grant)
		}
		return nil
	})
}

// NoteReport stores the list that a laptop saw. It stands as the server's only if no tools are known. After that, a report
// can only add notices, and one from a grant with no policy, which can call nothing, adds none.
func (h *Hub) NoteReport(ctx context.Context, from *Pass, list []catalog.Tool) error {
	whole := true
	err := h.teams.EditTools(ctx, from.Server.ID, func(s *team.Server, tools *team.Tools) error {
		first := len(tools.Live) == 0 && len(tools.Accepted) == 0
		switch {
		case first:
			tools.Start(list)
		case from.Policy == nil:
			return nil
		default:
			whole = tools.Note(list, from.Grant.Name)
		}
		// Policies pin the tools of a server that has been listed, so the catalog's definitions count only once a laptop has shown them to be exact.
		if !s.Listed.IsZero() || len(list) > 0 && (first || tools.Agrees(list)) {
			s.Listed = h.State.Now()
		}
		return nil
	})
	if err == nil && !whole {
		err = team.Invalid("", "This grant has reported as many changed definitions as can wait for review. Accept or dismiss some in the console.")
	}
	return err
}

// Assess classifies an organization's tools. Nothing of them reaches the catalog.
func Assess(tools []catalog.Tool) []catalog.Entry {
	entries := make([]catalog.Entry, len(tools))
	for i, tool := range tools {
		entries[i] = catalog.Entry{Assessment: classify.Tool(tool), Tool: tool}
	}
	return entries
}
