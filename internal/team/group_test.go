package team

import (
	"fmt"
	"testing"
	"time"
)

func TestTheFirstOfAPersonsGroupsDecides(t *testing.T) {
	now := time.Unix(1000, 0)
	group := func(name, provider, policy string) Group {
		return Group{Name: name, ProviderGroup: provider, Admits: name == "staff", Servers: []Assignment{{Group: name, ServerID: "s", Server: "s", Policy: policy}}}
	}
	groups := []Group{group("leads", "", "all"), group("guests", "G", ""), group("staff", "S", "write"), group(Everyone, "", "read")}
	said := func(groups ...string) Claim { return Claim{groups, true, now.Add(time.Second)} }
	old, overage := Claim{[]string{"S"}, true, now}, Claim{Expires: now.Add(time.Second)}
	for name, c := range map[string]struct {
		person Person
		want   string // the deciding group, whether it opens the server, how many it overrules, and whether they must sign in
	}{
		"in none":                    {Person{}, "everyone true 0 false"},
		"in two":                     {Person{Added: []string{"staff", "leads"}}, "leads true 2 false"},
		"by the provider":            {Person{Linked: true, Claim: said("S")}, "staff true 1 false"},
		"another letter case":        {Person{Linked: true, Claim: said("s")}, "everyone true 0 false"},
		"kept from it":               {Person{Linked: true, Claim: said("S", "G")}, "guests false 2 false"},
		"an old claim":               {Person{Linked: true, Claim: old}, "guests false 1 true"},
		"too many groups":            {Person{Linked: true, Claim: overage}, "guests false 1 false"},
		"an old claim does not bear": {Person{Linked: true, Claim: old, Added: []string{"leads"}}, "leads true 1 false"},
		"admitted":                   {Person{Linked: true, Admitted: true, Claim: said("S")}, "staff true 1 false"},
		"no longer admitted":         {Person{Linked: true, Admitted: true, Claim: said(), Added: []string{"leads"}}, " false 0 false"},
		"admitted long ago":          {Person{Linked: true, Admitted: true, Claim: old}, " false 0 true"},
	} {
		r := append(c.person.Rulings(groups, now), Ruling{})[0]
		if got := fmt.Sprintf("%s %v %d %v", r.Group, r.Opens(), len(r.Overruled), c.person.MustSignIn(groups, now)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
