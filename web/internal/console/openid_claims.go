package console

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/toolward/toolward/internal/team"
)

// maxClaimedGroups bounds what is stored of one person. A longer list counts as held back.
const maxClaimedGroups = 2000

// claims are those of an ID token or of UserInfo.
type claims map[string]json.RawMessage

// find returns the claim with a name. If there is none, dots in the name lead into objects.
func (c claims) find(name string) json.RawMessage {
	if value, ok := c[name]; ok && string(value) != "null" {
		return value
	}
	var inner claims
	if first, rest, nested := strings.Cut(name, "."); nested && json.Unmarshal(c[first], &inner) == nil {
		return inner.find(rest)
	}
	return nil
}

func (c claims) text(name string) (text string) {
	_ = json.Unmarshal(c[name], &text) // anything but a string is no text
	return text
}

// is reports whether a claim is "true" or "false", which some providers send as a string.
func (c claims) is(name, truth string) bool { return strings.Trim(string(c[name]), `"`) == truth }

// email returns the address, or "" if there is none or the provider says that it has not verified it.
func (c claims) email() string {
	email, err := team.ParseEmail(c.text("email"))
	if err != nil || c.is("email_verified", "false") {
		return ""
	}
	return email
}

// groups reads the claim with a name, and reports whether the claims speak of groups at all.
// For someone in too many groups, Entra sends a marker in place of the list.
func (c claims) groups(name string) (claim team.Claim, present bool) {
	value := c.find(name)
	if value == nil {
		return claim, c.find("_claim_names."+name) != nil || name == DefaultGroupsClaim && c.is("hasgroups", "true")
	}
	var one string
	if json.Unmarshal(value, &one) == nil {
		claim.Groups = []string{one}
	} else if json.Unmarshal(value, &claim.Groups) != nil || len(claim.Groups) > maxClaimedGroups {
		return team.Claim{}, true
	}
	kept := claim.Groups[:0]
	for _, group := range claim.Groups {
		if len(group) <= team.MaxProviderGroup { // no group can follow a longer one
			kept = append(kept, team.FoldProviderGroup(group))
		}
	}
	return team.Claim{Groups: kept, Complete: true}, true
}

// userInfo asks the provider for what an ID token leaves out. It has no claims if the provider offers no such endpoint.
func userInfo(ctx context.Context, provider *oidc.Provider, tokens *oauth2.Token, subject string) (c claims, err error) {
	if provider.UserInfoEndpoint() == "" {
		return nil, nil
	}
	info, err := provider.UserInfo(ctx, oauth2.StaticTokenSource(tokens))
	if err != nil {
		return nil, err
	} else if info.Subject != subject {
		return nil, errors.New("it is about another subject than the ID token")
	}
	err = info.Claims(&c)
	return c, err
}
