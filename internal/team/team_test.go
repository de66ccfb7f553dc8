package team

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

func TestAPasswordMatchesOnlyItself(t *testing.T) {
	const composed, decomposed = "caf\u00e9 au lait, please", "cafe\u0301 au lait, please"
	hash, err := HashPassword(composed)
	if again, _ := HashPassword(composed); err != nil || again == hash {
		t.Fatalf("the hash %q is not salted: %v", hash, err)
	}
	cheaper := cost{64, 1}.hash(composed, []byte("an older salt"))
	for _, c := range []struct {
		stored, typed string
		want          bool
	}{
		{hash, composed, true}, {hash, decomposed, true}, {cheaper, composed, true},
		{hash, composed + " ", false}, {hash, hash, false}, {"", "", false}, {strings.Replace(cheaper, "t=1", "t=0", 1), composed, false},
	} {
		if got := (User{Password: c.stored}).HasPassword(c.typed); got != c.want {
			t.Errorf("%q against %q gave %v", c.typed, c.stored, got)
		}
	}
	for _, refused := range []string{strings.Repeat("é", MinPassword-1), strings.Repeat("a", maxPassword+1)} {
		if _, err := HashPassword(refused); err == nil {
			t.Errorf("a password of %d bytes was taken", len(refused))
		}
	}
}

func TestInputIsNormalisedOrRefused(t *testing.T) {
	handle := func(text string) (string, error) { return ParseHandle("name", text) }
	name := func(text string) (string, error) { return ParseName("name", text) }
	for _, c := range []struct {
		parse      func(string) (string, error)
		text, want string // want is empty for a refusal
	}{
		{handle, " My  Notes ", "my-notes"}, {handle, "..", ""}, {handle, "a/b", ""}, {handle, "", ""}, {handle, strings.Repeat("a", maxHandle+1), ""},
		{name, " Zoë \n Smith", "Zoë Smith"}, {name, "a\u200db", "a\u200db"}, {name, "a\u202eb", ""}, {name, "a\x1b[2J", ""}, {name, "\xff", ""},
		{ParseEmail, " Ann@Example.com", "ann@example.com"}, {ParseEmail, "Ann <ann@example.com>", ""}, {ParseEmail, "a\u200bnn@example.com", ""},
	} {
		got, err := c.parse(c.text)
		if _, refused := errors.AsType[*InputError](err); got != c.want || refused != (c.want == "") {
			t.Errorf("%q gave %q, %v", c.text, got, err)
		}
	}
}

func TestEverySlugIsAHandle(t *testing.T) {
	random, letters := rand.New(rand.NewPCG(3, 4)), []rune("aZ9 -._/éİ世")
	for range 2000 {
		text := make([]rune, random.IntN(120))
		for i := range text {
			text[i] = letters[random.IntN(len(letters))]
		}
		slug := Slug(string(text))
		if handle, err := ParseHandle("", slug); slug != "" && (err != nil || handle != slug) {
			t.Fatalf("%q has the slug %q: %v", string(text), slug, err)
		}
	}
}

func TestARoleIncludesOnlyKnownRolesUpToItself(t *testing.T) {
	for i, role := range Roles() {
		for j, other := range Roles() {
			if role.Includes(other) != (i >= j) {
				t.Errorf("%s includes %s: %v", role, other, i < j)
			}
		}
		if role.Includes("owner") || Role("").Includes(role) {
			t.Errorf("%s is comparable with a role that does not exist", role)
		}
	}
}

func TestAGrantEndsAtItsExpiryOrRevocation(t *testing.T) {
	now := time.Now()
	for want, grants := range map[string][]Grant{
		"active": {{}, {Expires: now.Add(1)}}, "expired": {{Expires: now}}, "revoked": {{Revoked: now}, {Revoked: now, Expires: now}},
	} {
		for _, g := range grants {
			if g.Status(now) != want || g.Active(now) != (want == "active") {
				t.Errorf("%+v is %s, want %s", g, g.Status(now), want)
			}
		}
	}
}
