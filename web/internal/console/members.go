package console

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/db/teamdb"
	"github.com/toolward/toolward/internal/team"
	screens "github.com/toolward/toolward/templates/console"
)

func listMembers(r *request) (out screens.MemberList, err error) {
	if out.Members, err = r.teams.Members(r.ctx, r.org.ID); err == nil && r.org.Role == team.Admin {
		out.Invitations, err = r.teams.Invitations(r.ctx, r.org.ID)
	}
	return out, err
}

// changeMember runs f on the member that the path names, and refuses to leave the organization without an admin.
func (r *request) changeMember(name, summary string, f func(*teamdb.Store, team.Member) error) error {
	event := &team.Event{Organization: r.org.ID, Actor: r.user.Email, Action: name}
	return r.record(event, func(t *teamdb.Store) error {
		members, err := t.Members(r.ctx, r.org.ID)
		i := slices.IndexFunc(members, func(m team.Member) bool { return m.ID == r.Param("id") })
		if err != nil || i < 0 {
			return cmp.Or(err, db.ErrNotFound)
		}
		event.Summary = fmt.Sprintf(summary, members[i].Email)
		if err := f(t, members[i]); err != nil {
			return err
		}
		if members, err = t.Members(r.ctx, r.org.ID); err == nil && !slices.ContainsFunc(members, func(m team.Member) bool { return m.Role == team.Admin }) {
			return conflict("An organization needs an admin. Make someone else one first.")
		}
		return err
	})
}

func setRole(r *request, in struct {
	Role string `json:"role"`
},
) (none, error) {
	role, err := team.ParseRole(in.Role)
	if err != nil {
		return none{}, err
	}
	return none{}, r.changeMember("member.role", "Gave %s the role "+in.Role+".", func(t *teamdb.Store, m team.Member) error {
		return t.SetRole(r.ctx, r.org.ID, m.ID, role)
	})
}

func removeMember(r *request, _ none) (none, error) {
	if r.Param("id") == r.user.ID {
		r.next = pagePrefix
	}
	return none{}, r.changeMember("member.remove", "Removed %s, and revoked their grants.", func(t *teamdb.Store, m team.Member) error {
		return t.RemoveMember(r.ctx, r.org.ID, m.ID)
	})
}

func invite(r *request, in struct {
	Email string `json:"email"`
	Role  string `json:"role"`
},
) (out screens.NewSecret, err error) {
	email, emailErr := team.ParseEmail(in.Email)
	role, roleErr := team.ParseRole(in.Role)
	members, err := r.teams.Members(r.ctx, r.org.ID)
	if err = cmp.Or(err, emailErr, roleErr); err != nil {
		return out, err
	} else if slices.ContainsFunc(members, func(m team.Member) bool { return m.Email == email }) {
		return out, team.Invalid("email", "This person is a member already.")
	}
	invitation := team.Token{Purpose: team.ForInvitation, User: r.user.ID, Organization: r.org.ID, Name: email, Role: role, Expires: r.now().Add(team.InvitationLifetime)}
	out = screens.NewSecret{Title: "Invitation for " + email, Advice: "Send them this link yourself. It works once, for seven days."}
	err = r.change("invitation.create", fmt.Sprintf("Invited %s as %s.", email, role), func(t *teamdb.Store) (err error) {
		out.Token, err = t.IssueToken(r.ctx, &invitation)
		return err
	})
	out.ID, out.URL = invitation.ID, r.absolute(pagePrefix+"/join?token="+out.Token)
	return out, err
}

func revokeInvitation(r *request, _ none) (none, error) {
	invitation, err := r.findToken(r.teams.Invitations(r.ctx, r.org.ID))
	if err != nil {
		return none{}, err
	}
	return none{}, r.change("invitation.revoke", "Withdrew the invitation for "+invitation.Name+".", func(t *teamdb.Store) error {
		return t.DeleteToken(r.ctx, invitation.ID)
	})
}
