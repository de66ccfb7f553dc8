package console

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/db/teamdb"
	"github.com/toolward/toolward/internal/client/snippet"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/team/hosted"
	screens "github.com/toolward/toolward/templates/console"
	pages "github.com/toolward/toolward/templates/site"
)

// nobody is the holder of a grant for an agent that outlasts any member.
const nobody = "nobody"

func listGrants(r *request) (screens.GrantList, error) {
	grants, grantsErr := r.teams.Grants(r.ctx, r.server.ID)
	policies, policiesErr := r.teams.Policies(r.ctx, r.server.ID)
	members, membersErr := r.teams.Members(r.ctx, r.org.ID)
	reach, reachErr := r.reach(r.teams)
	return screens.GrantList{Grants: grants, Policies: policies, Members: members, Reach: reach}, cmp.Or(reachErr, grantsErr, policiesErr, membersErr)
}

func (r *request) checkPolicy(t *teamdb.Store, name string) error {
	if name == "" {
		return nil
	}
	_, err := t.Policy(r.ctx, r.server.ID, name, 0)
	if errors.Is(err, db.ErrNotFound) {
		return team.Invalid("policy", "%s has no policy named %q.", r.server.Name, name)
	}
	return err
}

func terms(g team.Grant) string {
	return fmt.Sprintf("policy %s, observe-only %s", cmp.Or(g.Policy, "none"), onOff(g.Observe))
}

func issueGrant(r *request, in struct {
	Name    string `json:"name"`
	Policy  string `json:"policy"`
	Holder  string `json:"holder"` // a member's address, or nobody; the caller if empty
	Expires string `json:"expires"`
	Observe bool   `json:"observe"`
},
) (out screens.Credential, err error) {
	name, nameErr := team.ParseHandle("name", in.Name)
	expires, err := team.ParseExpiry(in.Expires, r.now())
	if err = cmp.Or(nameErr, err); err != nil {
		return out, err
	}
	g := team.Grant{Server: r.server.ID, Name: name, Policy: in.Policy, Holder: strings.ToLower(cmp.Or(in.Holder, r.user.Email)), Observe: in.Observe, Expires: expires}
	var token string
	err = r.change("grant.issue", fmt.Sprintf("Issued the grant %s on %s to %s: %s.", name, r.server.Name, g.Holder, terms(g)), func(t *teamdb.Store) error {
		members, err := t.Members(r.ctx, r.org.ID)
		if err = cmp.Or(err, r.checkPolicy(t, g.Policy)); err != nil {
			return err
		}
		if g.Holder == nobody {
			g.Holder = ""
		} else if !slices.ContainsFunc(members, func(m team.Member) bool { return m.Email == g.Holder }) {
			return team.Invalid("holder", "The holder must be a member's address, or %q.", nobody)
		}
		if token, err = t.IssueGrant(r.ctx, &g); errors.Is(err, team.ErrTaken) {
			return team.Invalid("name", "This server has a grant with this name already.")
		}
		return err
	})
	return r.credential(g, token), err
}

// credential is a token with what each client needs to use it.
func (r *request) credential(g team.Grant, token string) screens.Credential {
	out := screens.Credential{Grant: g, Token: token}
	if r.server.Kind != team.Laptop {
		out.URL = r.absolute(hosted.Prefix + r.server.ID)
		out.Clients = snippet.Remote(r.server.Name, out.URL, token)
		return out
	}
	env := map[string]string{"TOOLWARD_CONSOLE_TOKEN": token}
	if summary, err := r.Catalog.Summary(r.ctx, r.server.Catalog); err == nil {
		_, wanted := pages.Launch(summary)
		maps.DeleteFunc(wanted, func(name, _ string) bool { return strings.HasPrefix(name, "TOOLWARD_") }) // they would set the gateway's flags
		maps.Copy(env, wanted)
	}
	command := append([]string{"toolward", "gateway", "--console", r.absolute(""), "--"}, strings.Fields(cmp.Or(r.server.Address, "SERVER-COMMAND"))...)
	out.Clients = snippet.Local(r.server.Name, command, env)
	return out
}

// editGrant lets f change the grant that the path names, unless it is revoked. f returns what it did.
func (r *request) editGrant(name string, f func(*teamdb.Store, *team.Grant) (string, error)) (g team.Grant, err error) {
	event := &team.Event{Organization: r.org.ID, Actor: r.user.Email, Action: name}
	err = r.record(event, func(t *teamdb.Store) (err error) {
		if g, err = t.Grant(r.ctx, r.server.ID, r.Param("grant")); err != nil {
			return err
		} else if !g.Revoked.IsZero() {
			return conflict("This grant is revoked, which is final. Issue a new one.")
		}
		if event.Summary, err = f(t, &g); err != nil {
			return err
		}
		return t.UpdateGrant(r.ctx, g)
	})
	return g, err
}

func changeGrant(r *request, in struct {
	Policy  *string `json:"policy"`
	Observe *bool   `json:"observe"`
},
) (team.Grant, error) {
	r.next = r.fill(grantsPage) + "?done=saved"
	return r.editGrant("grant.change", func(t *teamdb.Store, g *team.Grant) (string, error) {
		g.Policy, g.Observe = *cmp.Or(in.Policy, &g.Policy), *cmp.Or(in.Observe, &g.Observe)
		return fmt.Sprintf("Changed the grant %s on %s: %s.", g.Name, r.server.Name, terms(*g)), r.checkPolicy(t, g.Policy)
	})
}

// rotateGrant replaces the token. The expiry stays unless another is given, or it has passed.
func rotateGrant(r *request, in struct {
	Expires string `json:"expires"`
},
) (screens.Credential, error) {
	var token string
	g, err := r.editGrant("grant.rotate", func(t *teamdb.Store, g *team.Grant) (_ string, err error) {
		if in.Expires != "" || !g.Active(r.now()) {
			if g.Expires, err = team.ParseExpiry(in.Expires, r.now()); err != nil {
				return "", err
			}
		}
		token, err = t.RotateGrant(r.ctx, g.ID)
		return fmt.Sprintf("Rotated the token of the grant %s on %s.", g.Name, r.server.Name), err
	})
	return r.credential(g, token), err
}

func revokeGrant(r *request, _ none) (team.Grant, error) {
	return r.editGrant("grant.revoke", func(_ *teamdb.Store, g *team.Grant) (string, error) {
		g.Revoked = r.now()
		return fmt.Sprintf("Revoked the grant %s on %s.", g.Name, r.server.Name), nil
	})
}
