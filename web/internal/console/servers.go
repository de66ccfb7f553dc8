package console

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/db/teamdb"
	"github.com/toolward/toolward/internal/authoring/policyedit"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/team/hosted"
	"github.com/toolward/toolward/policy"
	screens "github.com/toolward/toolward/templates/console"
	pages "github.com/toolward/toolward/templates/site"
)

// maxChanges is how many changed definitions a server's page shows at a time.
const maxChanges = 50

func listServers(r *request) (out screens.Fleet, err error) {
	out.Servers, err = r.teams.Servers(r.ctx, r.org.ID)
	return out, err
}

type registration struct {
	Name    string `json:"name"`
	Kind    string `json:"kind"` // "remote" or "laptop"; remote if there is a URL
	URL     string `json:"url"`
	Headers string `json:"headers"`
	Catalog string `json:"catalog"` // the slug of its page
	Tool    string `json:"tool"`    // the name of a tool to limit
	Profile string `json:"profile"` // to start its policy from
}

func registerServer(r *request, in registration) (s team.Server, err error) {
	s = team.Server{ID: team.NewID(), Organization: r.org.ID, Kind: team.Laptop}
	if s.Name, err = team.ParseHandle("name", in.Name); err != nil {
		return s, err
	}
	var known []catalog.Tool
	if in.Catalog != "" {
		record, err := r.Catalog.Record(r.ctx, in.Catalog)
		if errors.Is(err, db.ErrNotFound) {
			return s, team.Invalid("", "The catalog has no server with the slug %q.", in.Catalog)
		} else if err != nil {
			return s, err
		}
		argv, _ := pages.Launch(record.Summary)
		s.Catalog, s.Address = record.Slug, strings.Join(argv, " ")
		for _, entry := range record.Tools {
			known = append(known, entry.Tool)
		}
	}
	switch team.Kind(cmp.Or(in.Kind, string(team.Remote))) {
	case team.Laptop:
	case team.Remote:
		if err := r.setAccess(&s, hosted.Access{}, in.URL, &in.Headers); err != nil {
			return s, err
		}
	default:
		return s, team.Invalid("kind", `The kind must be remote or laptop. The operator registers local commands with "toolward admin servers add".`)
	}
	err = r.change("server.register", fmt.Sprintf("Registered the %s server %s.", s.Kind, s.Name), func(t *teamdb.Store) error {
		if err := t.AddServer(r.ctx, s); err != nil {
			return err
		}
		return t.EditTools(r.ctx, s.ID, func(_ *team.Server, tools *team.Tools) error {
			tools.Start(known) // until a hosted server speaks for itself, or a laptop's are accepted
			return nil
		})
	})
	if errors.Is(err, team.ErrTaken) {
		return s, team.Invalid("name", "There is a server with this name already.")
	} else if err != nil {
		return s, err
	}
	r.next = r.fill(serversPage) + "/" + s.Name
	if in.Tool+in.Profile != "" {
		r.next += "/builder?" + limitQuery(in.Tool, in.Profile)
	}
	return r.relist(s.ID)
}

func (r *request) relist(id string) (team.Server, error) {
	s, err := r.teams.Server(r.ctx, id)
	if err == nil {
		err = r.Hub.List(r.ctx, s)
	}
	if err != nil {
		return s, err
	}
	return r.teams.Server(r.ctx, id)
}

func refreshServer(r *request, _ none) (team.Server, error) {
	if r.server.Personal {
		if err := r.Hub.ListAs(r.ctx, r.server, r.user.ID); err != nil {
			return r.server, err
		}
	}
	return r.relist(r.server.ID)
}

func showServer(r *request) (out screens.Overview, err error) {
	tools, toolsErr := r.toolsInTurn()
	policies, policiesErr := r.teams.Policies(r.ctx, r.server.ID)
	grants, grantsErr := r.reach(r.teams)
	records, recordsErr := r.Hub.State.Definitions(r.ctx, r.org.ID, r.server.ID)
	out = screens.Overview{
		Server: r.server, Tools: hosted.Assess(tools.Live), HasPolicy: len(policies) > 0,
		Changes: tools.Changes(r.server.ReviewKind(), pinsOf(policies), maxChanges), WithheldTexts: team.WithheldTexts(records, maxChanges),
		HasGrant: slices.ContainsFunc(grants, func(g team.Grant) bool { return g.Group == "" || g.Policy != "" }),
	}
	tools.MarkWithheld(out.Changes, records)
	out.Problem = r.Hub.Problem(r.ctx, r.server)
	return out, cmp.Or(toolsErr, policiesErr, grantsErr, recordsErr)
}

// pinsOf returns the digests to which policies pin each tool.
func pinsOf(policies []team.Version) map[string][]catalog.Digest {
	pins := map[string][]catalog.Digest{}
	for _, v := range policies {
		doc, err := policy.Parse([]byte(v.Text))
		if err != nil {
			continue // its grants are refused, whatever it pins
		}
		for name, tool := range doc.Tools {
			if tool.Pin != "" {
				pins[name] = append(pins[name], tool.Pin)
			}
		}
	}
	return pins
}

// A definition names what a notice is about. Tool is empty for instructions, a prompt or a resource.
type definition struct {
	Tool   string `json:"tool"`
	Digest string `json:"digest"`
}

// dismissChange ends a notice, and leaves the accepted definition and the pins as they are.
func dismissChange(r *request, in definition) (none, error) {
	return none{}, r.change("server.dismiss", fmt.Sprintf("Dismissed a definition of %s on %s (%s).", in.Tool, r.server.Name, in.Digest), func(t *teamdb.Store) error {
		return t.EditTools(r.ctx, r.server.ID, func(_ *team.Server, tools *team.Tools) error {
			if !tools.Dismiss(r.server.ReviewKind(), in.Tool, catalog.Digest(in.Digest)) {
				return conflict("That notice has been dealt with, or is about a definition that the server lists now.")
			}
			return nil
		})
	})
}

// acceptChange marks a definition as reviewed, and moves to it the pin of each policy that pins the tool.
// The digest is the one that the person saw, so a definition that has changed again is not accepted unseen.
func acceptChange(r *request, in definition) (none, error) {
	digest := catalog.Digest(in.Digest)
	if in.Tool == "" {
		return none{}, r.acceptText(digest)
	}
	return none{}, r.change("server.accept", fmt.Sprintf("Accepted the definition of %s on %s (%s).", in.Tool, r.server.Name, digest), func(t *teamdb.Store) error {
		err := t.EditTools(r.ctx, r.server.ID, func(_ *team.Server, tools *team.Tools) error {
			if !tools.Accept(r.server.ReviewKind(), in.Tool, digest) {
				return conflict("The server no longer lists that definition. Review the current one.")
			}
			return nil
		})
		if err != nil {
			return err
		}
		return r.movePins(t, in.Tool, digest)
	})
}

func (r *request) acceptText(digest catalog.Digest) error {
	event := &team.Event{Organization: r.org.ID, Actor: r.user.Email, Action: "server.accept"}
	return r.record(event, func(t *teamdb.Store) error {
		text, err := t.AcceptText(r.ctx, r.server, digest)
		if errors.Is(err, db.ErrNotFound) {
			return conflict("That text has been accepted, or has changed again. Review the current one.")
		}
		event.Summary = fmt.Sprintf("Accepted the %s of %s (%s).", text.Label(), r.server.Name, digest)
		return err
	})
}

func (r *request) movePins(t *teamdb.Store, tool string, digest catalog.Digest) error {
	policies, err := t.Policies(r.ctx, r.server.ID)
	if err != nil {
		return err
	}
	for _, v := range policies {
		text, err := policyedit.Rewrite(v.Text, func(doc *policy.Document) error {
			if entry := doc.Tools[tool]; entry.Pin != "" {
				entry.Pin = digest
				doc.Tools[tool] = entry
			}
			return nil
		})
		if err == nil && text != v.Text {
			err = t.AddVersion(r.ctx, r.server.ID, &team.Version{Policy: v.Policy, Number: v.Number + 1, Text: text, Author: r.user.Email, Note: "Accepted the new definition of " + tool})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// limit is where a catalog page's button leads: to the builder of the server, once there is one.
func limit(r *request) (out screens.Choice, err error) {
	record, err := r.Catalog.Record(r.ctx, r.QueryParam("server"))
	if err != nil {
		return out, err
	}
	out = screens.Choice{Slug: record.Slug, Title: record.Name, Name: team.Slug(record.Slug), Profile: r.QueryParam("profile")}
	if slug := r.QueryParam("tool"); slug != "" {
		i := slices.IndexFunc(record.Tools, func(e catalog.Entry) bool { return e.Slug == slug })
		if i < 0 {
			return out, db.ErrNotFound
		}
		out.Tool = record.Tools[i].Name
	}
	if len(record.Remotes) > 0 {
		out.URL = record.Remotes[0].URL
	}
	for _, m := range r.memberships {
		servers, err := r.teams.Servers(r.ctx, m.ID)
		if err != nil {
			return out, err
		}
		for _, s := range servers {
			if s.Catalog == record.Slug || s.Kind == team.Remote && s.Address == out.URL {
				out.Builders = append(out.Builders, screens.Destination{
					Label: s.Name + " in " + m.Name, Path: pagePrefix + "/orgs/" + m.ID + "/servers/" + s.Name + "/builder?" + limitQuery(out.Tool, out.Profile),
				})
			}
		}
		if m.Role == team.Admin {
			out.Organizations = append(out.Organizations, m)
		}
	}
	if len(out.Builders) == 1 && !r.json {
		err = r.Redirect(http.StatusSeeOther, out.Builders[0].Path)
	}
	return out, err
}
