package hosted

import (
	"cmp"
	"context"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/guard/review"
	"github.com/toolward/toolward/internal/team"
)

// What the laptops of one server may have awaiting review, of texts other than tools.
const (
	maxWithheldTexts = 1000
	maxWithheldBytes = 8 << 20
)

// reviewer keeps a server's records under its id, so that a later server with its name inherits none.
func (h *Hub) reviewer(s team.Server) *review.Reviewer {
	return &review.Reviewer{
		Store: h.State, Organization: s.Organization, Server: s.ID, Advice: team.ReviewAdvice(h.URL, s.Organization, s.Name),
		Log:      h.Log.With("organization", s.Organization, "server", s.Name),
		Accepted: func(ctx context.Context) ([]review.Definition, error) { return h.acceptedTools(ctx, s) },
	}
}

// acceptedTools fails for a deleted server, which keeps its retiring gateway from storing new records.
func (h *Hub) acceptedTools(ctx context.Context, s team.Server) ([]review.Definition, error) {
	tools, err := h.teams.AcceptedTools(ctx, s.ID)
	if err == nil && len(tools) == 0 {
		_, err = h.teams.Server(ctx, s.ID)
	}
	return review.AcceptedIn(catalog.Snapshot{Tools: tools}), err
}

// Accepted returns all the tools and other texts of a server that have been accepted.
func (h *Hub) Accepted(ctx context.Context, s team.Server) ([]review.Definition, error) {
	accepted, err := h.acceptedTools(ctx, s)
	if err != nil {
		return nil, err
	}
	records, err := h.State.Definitions(ctx, s.Organization, s.ID)
	for _, r := range records {
		if r.Objection == "" {
			accepted = append(accepted, r.Definition)
		}
	}
	return accepted, err
}

// NoteWithheld stores the texts that a laptop withholds, for a member to accept. A grant with no policy adds none.
// Only the texts' words are trusted. The laptop's earlier version is not kept, since a false one could make a diff look harmless.
func (h *Hub) NoteWithheld(ctx context.Context, from *Pass, reported []review.Record) error {
	s := from.Server
	records, err := h.State.Definitions(ctx, s.Organization, s.ID)
	if err != nil || from.Policy == nil {
		return err
	}
	count, size, stored := 0, 0, map[catalog.Digest]bool{}
	for _, r := range records {
		stored[r.Digest] = true
		if r.Objection != "" {
			count, size = count+1, size+len(r.Raw)
		}
	}
	var fresh []review.Record
	for _, r := range reported {
		text, err := catalog.ParseText(catalog.TextKind(r.Kind), r.Raw)
		if err != nil {
			return team.InvalidBecause("", err)
		}
		record := review.Record{Organization: s.Organization, Server: s.ID, Definition: review.OfText(text), Seen: h.State.Now()}
		record.Objection = review.Objection(record.Definition, earlierText(r))
		if stored[text.Digest] || record.Objection == "" {
			continue
		}
		count, size = count+1, size+len(text.Raw)
		if count > maxWithheldTexts || size > maxWithheldBytes {
			return cmp.Or(h.State.NoteDefinitions(ctx, fresh), team.Invalid("", "This server has as many withheld texts as can wait for review."))
		}
		fresh = append(fresh, record)
	}
	return h.State.NoteDefinitions(ctx, fresh)
}

// earlierText returns the version that a laptop compared a text with, if it can be read.
func earlierText(r review.Record) []review.Definition {
	if r.Was != nil {
		if text, err := catalog.ParseText(catalog.TextKind(r.Kind), r.Was.Raw); err == nil {
			return []review.Definition{review.OfText(text)}
		}
	}
	return nil
}
