// Package addr says whether an address or a host name is public, or is this machine's.
// It judges what is written, and makes no lookup.
package addr

import (
	"net/netip"
	"slices"
	"strings"
)

// specialRanges are the ranges that are not part of the public internet, with the words for each.
var specialRanges = []struct {
	prefix netip.Prefix
	kind   string
}{
	{netip.MustParsePrefix("0.0.0.0/8"), "this machine's own address"},
	{netip.MustParsePrefix("10.0.0.0/8"), "a private address"},
	{netip.MustParsePrefix("100.64.0.0/10"), "a carrier's private address"},
	{netip.MustParsePrefix("127.0.0.0/8"), "a loopback address"},
	{netip.MustParsePrefix("168.63.129.16/32"), "a cloud host's own address"}, // Azure's, though it looks public
	{netip.MustParsePrefix("169.254.0.0/16"), "a link-local address"},
	{netip.MustParsePrefix("172.16.0.0/12"), "a private address"},
	{netip.MustParsePrefix("192.0.0.0/24"), "a reserved address"},
	{netip.MustParsePrefix("192.0.2.0/24"), "a documentation address"},
	{netip.MustParsePrefix("192.88.99.0/24"), "a tunnel address"},
	{netip.MustParsePrefix("192.168.0.0/16"), "a private address"},
	{netip.MustParsePrefix("198.18.0.0/15"), "a benchmarking address"},
	{netip.MustParsePrefix("198.51.100.0/24"), "a documentation address"},
	{netip.MustParsePrefix("203.0.113.0/24"), "a documentation address"},
	{netip.MustParsePrefix("224.0.0.0/4"), "a multicast address"},
	{netip.MustParsePrefix("240.0.0.0/4"), "a reserved address"},

	{netip.MustParsePrefix("::/128"), "this machine's own address"},
	{netip.MustParsePrefix("::1/128"), "a loopback address"},
	{netip.MustParsePrefix("2001::/23"), "a reserved address"}, // with Teredo tunnels
	{netip.MustParsePrefix("2001:db8::/32"), "a documentation address"},
	{netip.MustParsePrefix("2002::/16"), "a tunnel address"},
	{netip.MustParsePrefix("3fff::/20"), "a documentation address"},
	{netip.MustParsePrefix("fc00::/7"), "a private address"},
	{netip.MustParsePrefix("fe80::/10"), "a link-local address"},
	{netip.MustParsePrefix("ff00::/8"), "a multicast address"},
}

var (
	globalUnicast = netip.MustParsePrefix("2000::/3")
	// On an IPv6-only network, IPv4 hosts are reached through this prefix.
	nat64 = netip.MustParsePrefix("64:ff9b::/96")
)

// SpecialKind names the kind of an address that is not public, as in "a private address".
// It returns "" for a public one.
func SpecialKind(ip netip.Addr) string {
	ip = ip.Unmap().WithZone("")
	if nat64.Contains(ip) {
		ip = netip.AddrFrom4([4]byte(ip.AsSlice()[12:]))
	}
	for _, r := range specialRanges {
		if r.prefix.Contains(ip) {
			return r.kind
		}
	}
	if !ip.Is4() && !globalUnicast.Contains(ip) {
		return "a reserved address"
	}
	return ""
}

// IsPublic reports whether ip is part of the public internet.
func IsPublic(ip netip.Addr) bool { return SpecialKind(ip) == "" }

// internalDomains are the top-level names that only a private network resolves.
var internalDomains = []string{
	"arpa", "consul", "corp", "home", "internal", "intranet", "lan", "local", "localdomain", "localdomain6", "localhost", "private", "svc",
}

// IsPublicName reports whether a host name, which must not be an address, lies under a public top-level domain.
func IsPublicName(name string) bool {
	domain, dotted := topLevelDomain(name)
	return dotted && !slices.Contains(internalDomains, domain)
}

func topLevelDomain(name string) (domain string, dotted bool) {
	name = strings.ToLower(strings.TrimSuffix(name, "."))
	dot := strings.LastIndexByte(name, '.')
	return name[dot+1:], dot >= 0
}
