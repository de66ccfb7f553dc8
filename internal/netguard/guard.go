// Package netguard keeps URLs that came from other people away from this
// machine and its private networks.
//
// The check is made on the address that is about to be dialled, so a name that
// resolves to a private address, now or on a second lookup, gains nothing, and
// neither does a redirect.
package netguard

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/toolward/toolward/internal/netguard/addr"
)

// ErrBlocked is wrapped by every refusal of an address. Trying again will not help.
var ErrBlocked = errors.New("address is not allowed")

// A Guard admits public addresses and what the operator has configured.
// A nil Guard admits public addresses alone. A Guard never changes.
type Guard struct {
	origins map[string]bool
	ranges  []netip.Prefix
}

// New returns a guard that also admits the given exceptions. Each is a CIDR range,
// an IP address, or a URL, which stands for its scheme, host and port. Empty ones are skipped.
func New(exceptions ...string) (*Guard, error) { return (*Guard)(nil).With(exceptions...) }

// With returns a guard with further exceptions, written as for [New].
func (g *Guard) With(exceptions ...string) (*Guard, error) {
	wider := &Guard{origins: map[string]bool{}}
	if g != nil {
		maps.Copy(wider.origins, g.origins)
		wider.ranges = slices.Clone(g.ranges)
	}
	for _, text := range exceptions {
		if err := wider.add(strings.TrimSpace(text)); err != nil {
			return nil, err
		}
	}
	return wider, nil
}

func (g *Guard) add(text string) error {
	if text == "" {
		return nil
	}
	if ip, err := netip.ParseAddr(text); err == nil {
		ip = ip.Unmap().WithZone("")
		g.ranges = append(g.ranges, netip.PrefixFrom(ip, ip.BitLen()))
		return nil
	}
	if prefix, err := netip.ParsePrefix(text); err == nil {
		g.ranges = append(g.ranges, prefix.Masked())
		return nil
	}
	u, err := url.Parse(text)
	if err != nil || checkForm(u) != nil {
		shown := text[strings.LastIndex(text, "@")+1:] // without any password
		return fmt.Errorf("%q is not an IP address, a range such as 10.0.0.0/8, or an http or https URL", shown)
	}
	g.origins[Origin(u)] = true
	return nil
}

// CheckAddr returns nil if ip may be dialled, and otherwise an error that says what kind of address it is.
func (g *Guard) CheckAddr(ip netip.Addr) error {
	ip = ip.Unmap().WithZone("")
	if g != nil && slices.ContainsFunc(g.ranges, func(p netip.Prefix) bool { return p.Contains(ip) }) {
		return nil
	}
	if kind := addr.SpecialKind(ip); kind != "" {
		return fmt.Errorf("%w: %s is %s", ErrBlocked, ip, kind)
	}
	return nil
}

// CheckURL refuses, with no lookup, a URL that is sure to be refused later. It
// lets a form answer at once; only [Guard.Transport] makes a request safe.
func (g *Guard) CheckURL(u *url.URL) error {
	if err := checkForm(u); err != nil || g.trusts(u) {
		return err
	}
	host := strings.TrimSuffix(u.Hostname(), ".")
	if addr.InLocalhostDomain(host) {
		if g.CheckAddr(netip.IPv6Loopback()) == nil {
			return nil
		}
		host = "127.0.0.1"
	}
	if ip, err := netip.ParseAddr(host); err == nil {
		return g.CheckAddr(ip)
	}
	return nil
}

func (g *Guard) trusts(u *url.URL) bool { return g != nil && g.origins[Origin(u)] }

func checkForm(u *url.URL) error {
	if u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return fmt.Errorf("%w: only http and https URLs with a host can be used", ErrBlocked)
	}
	return nil
}

// Origin returns the scheme, host and port of an http or https URL, in a form that can be compared.
func Origin(u *url.URL) string {
	port := "80"
	if u.Scheme == "https" {
		port = "443"
	}
	return u.Scheme + "://" + net.JoinHostPort(strings.ToLower(u.Hostname()), cmp.Or(u.Port(), port))
}
