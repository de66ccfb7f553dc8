package netguard

import (
	"errors"
	"net/netip"
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// These tests only ask about addresses; nothing is dialled.

func mustGuard(t *testing.T, exceptions ...string) *Guard {
	t.Helper()
	g, err := New(exceptions...)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func TestCheckAddr(t *testing.T) {
	blocked := `0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.0 100.127.255.255 127.0.0.1 127.255.0.9 169.254.0.1 172.16.0.0
		172.31.255.255 192.0.0.8 192.168.1.1 198.19.0.1 224.0.0.1 255.255.255.255 :: ::1 ::ffff:127.0.0.1 ::127.0.0.1
		::ffff:0:7f00:1 64:ff9b::10.0.0.1 64:ff9b:1::1 2001::1 2002:7f00:1:: fd00::1 fe80::1%eth0 fec0::1 ff02::1`
	public := `1.2.3.4 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0 223.255.255.255
		::ffff:1.2.3.4 64:ff9b::1.2.3.4 2600::1 2001:200::1`
	var g *Guard
	for _, text := range strings.Fields(blocked) {
		if err := g.CheckAddr(netip.MustParseAddr(text)); !errors.Is(err, ErrBlocked) {
			t.Errorf("%s: got %v, want a refusal", text, err)
		}
	}
	for _, text := range strings.Fields(public) {
		if err := g.CheckAddr(netip.MustParseAddr(text)); err != nil {
			t.Errorf("%s: %v", text, err)
		}
	}
	if g.CheckAddr(netip.Addr{}) == nil {
		t.Error("the zero address was admitted")
	}
}

func TestSpellingOfAnAddressDoesNotMatter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		addr := netip.AddrFrom4([4]byte(rapid.SliceOfN(rapid.Byte(), 4, 4).Draw(t, "address")))
		var g *Guard
		admitted := g.CheckAddr(addr) == nil
		if admitted && (addr.IsPrivate() || !addr.IsGlobalUnicast()) {
			t.Fatalf("%s was admitted", addr)
		}
		for _, prefix := range []string{"::ffff:", "64:ff9b::"} {
			if other := netip.MustParseAddr(prefix + addr.String()); (g.CheckAddr(other) == nil) != admitted {
				t.Fatalf("%s and %s are judged differently", addr, other)
			}
		}
	})
}

func TestCheckURL(t *testing.T) {
	g := mustGuard(t, "10.1.0.0/16", "192.168.0.7", "HTTP://LocalHost:4873/npm/", "")
	for text, want := range map[string]bool{
		"https://example.com/mcp":      true,
		"http://10.1.2.3:99/":          true,
		"http://[::ffff:10.1.2.3]/":    true,
		"http://192.168.0.7/":          true,
		"http://localhost:4873/other":  true,
		"http://10.2.0.1/":             false,
		"http://192.168.0.8/":          false,
		"http://localhost:4874/":       false,
		"https://localhost:4873/":      false,
		"http://a.localhost./":         false,
		"http://example.com@127.0.0.1": false,
		"file:///notes.txt":            false,
		"http:///path":                 false,
	} {
		u, err := url.Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		if err := g.CheckURL(u); (err == nil) != want {
			t.Errorf("%s: got %v, want admitted = %t", text, err, want)
		}
	}
}

func TestBadExceptions(t *testing.T) {
	for _, text := range []string{"10.0.0.0/33", "intranet", "ftp://user:hunter2@host/"} {
		if _, err := New(text); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("New(%q) = %v, want an error without the password", text, err)
		}
	}
}

func TestWithLeavesTheOriginalAlone(t *testing.T) {
	g, addr := mustGuard(t), netip.MustParseAddr("10.0.0.1")
	wider, err := g.With("10.0.0.0/8")
	if err != nil || wider.CheckAddr(addr) != nil || g.CheckAddr(addr) == nil {
		t.Errorf("With: %v; wider: %v; original: %v", err, wider.CheckAddr(addr), g.CheckAddr(addr))
	}
}
