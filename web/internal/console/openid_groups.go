package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/db/teamdb"
	"github.com/toolward/toolward/internal/team"
)

// DefaultGroupsClaim is the claim in which most providers list a person's groups.
const DefaultGroupsClaim = "groups"

// shares reports whether the operator lets an organization go by the provider's groups. All organizations have the one
// provider, so any other's admin could draw its people in, or find out which groups they are in.
func (o OpenID) shares(organization string) bool {
	return slices.Contains(o.Organizations, organization)
}

// CheckOrganizations refuses to share the provider's groups with an id that is still free for anyone to take.
// Before the installation is set up, only its operator can make an organization.
func (o OpenID) CheckOrganizations(ctx context.Context, teams *teamdb.Store) error {
	if ready, err := teams.HasOperator(ctx); err != nil || !ready {
		return err
	}
	for _, id := range o.Organizations {
		if _, err := teams.Organization(ctx, id); errors.Is(err, db.ErrNotFound) {
			return fmt.Errorf("--oidc-groups-for: no organization has the id %q; an organization's id follows /console/orgs/ in its addresses", id)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// admitting returns the group through which an organization takes in someone who is not a member, if there is one.
func (r *request) admitting(t *teamdb.Store, organization string, user team.User, claim team.Claim) (team.Group, bool, error) {
	groups, groupsErr := t.Groups(r.ctx, organization)
	removed, err := t.WasRemoved(r.ctx, organization, user)
	g, admits := claim.Admitting(groups, r.now())
	err = cmp.Or(groupsErr, err)
	return g, admits && !removed && err == nil, err
}

// welcome reports whether any organization takes in someone who has no account yet.
func (r *request) welcome(user team.User, claim team.Claim) (bool, error) {
	for _, organization := range r.OpenID.Organizations {
		if _, admits, err := r.admitting(r.teams, organization, user, claim); admits || err != nil {
			return admits, err
		}
	}
	return false, nil
}

// applyClaim brings a user's memberships and groups in line with what the provider has just said.
func (r *request) applyClaim(user team.User, claim team.Claim) error {
	for _, organization := range r.OpenID.Organizations {
		if err := r.storeClaim(organization, user, claim); err != nil {
			return err
		}
	}
	memberships, err := r.teams.Memberships(r.ctx, user.ID)
	for i := 0; i < len(memberships) && err == nil; i++ {
		if id := memberships[i].ID; !r.OpenID.shares(id) {
			var groups []team.Group
			if groups, err = r.teams.Groups(r.ctx, id); slices.ContainsFunc(groups, func(g team.Group) bool { return g.ProviderGroup != "" }) {
				err = r.storeClaim(id, user, team.Claim{Expires: claim.Expires}) // the operator no longer shares them
			}
		}
	}
	return err
}

// errNoPlace ends a change that has nothing to do.
var errNoPlace = errors.New("the user has no place in the organization")

func (r *request) storeClaim(organization string, user team.User, claim team.Claim) error {
	event := &team.Event{Organization: organization, Actor: user.Email}
	err := r.record(event, func(t *teamdb.Store) error {
		before, groups, err := t.Standing(r.ctx, organization, user.ID)
		if errors.Is(err, db.ErrNotFound) {
			g, admits, err := r.admitting(t, organization, user, claim)
			if !admits {
				return cmp.Or(err, errNoPlace)
			}
			event.Action, event.Summary = "member.join", fmt.Sprintf("Joined as %s, because the provider has them in the group %s.", team.Viewer, g.Name)
			if err := t.Admit(r.ctx, organization, user.ID); err != nil {
				return err
			}
		} else if err != nil {
			return err
		} else if now := describeClaim(claim, groups); now != describeClaim(before.Claim, groups) {
			event.Action, event.Summary = "group.claim", now
		} else {
			event.Routine = true
		}
		return t.SetClaim(r.ctx, organization, user.ID, claim)
	})
	if errors.Is(err, errNoPlace) {
		return nil
	}
	return err
}

// describeClaim says what a claim means for an organization's groups. It names none of the provider's other groups.
func describeClaim(claim team.Claim, groups []team.Group) string {
	var names []string
	for _, g := range groups {
		if g.ProviderGroup != "" && !claim.Complete && !claim.Expires.IsZero() {
			return "The provider did not say which groups they are in."
		} else if g.ProviderGroup != "" && slices.Contains(claim.Groups, g.ProviderGroup) {
			names = append(names, g.Name)
		}
	}
	if names == nil {
		return "The provider has them in no group."
	}
	return "The provider has them in: " + strings.Join(names, ", ") + "."
}
