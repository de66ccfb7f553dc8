package policy

import (
	"cmp"
	"errors"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/net/idna"

	"github.com/toolward/toolward/internal/netguard/addr"
)

// A host is the host of a URL, in the one spelling that all of its spellings share.
type host struct {
	name string     // in lower-case ASCII, without a final dot; empty for an address
	addr netip.Addr // valid for an address
	port int        // 0 in a pattern that names none
}

var (
	errURL  = errors.New("is not a well-formed http or https URL")
	errHost = errors.New(`is not a host; write one like "example.com" or "*.example.com", without a scheme or path`)

	hostNames = idna.New(idna.MapForLookup(), idna.StrictDomainName(false), idna.CheckHyphens(false))
)

// parseURL returns a URL's host. It refuses the URLs on whose host parsers disagree.
func parseURL(text string) (host, error) {
	scheme, rest, _ := strings.Cut(text, "://")
	port, ok := map[string]int{"http": 80, "https": 443}[strings.ToLower(scheme)]
	if !ok || strings.ContainsFunc(text, unicode.IsControl) {
		return host{}, errURL
	}
	if end := strings.IndexAny(rest, "/?#"); end >= 0 {
		rest = rest[:end]
	}
	h, err := parseAuthority(rest)
	if err != nil {
		return host{}, errURL
	}
	h.port = cmp.Or(h.port, port)
	return h, nil
}

func parseAuthority(text string) (host, error) {
	u, err := url.Parse("http://" + text)
	if err != nil || len(u.Host) > 1024 || strings.ContainsAny(text, `\/?# `) || strings.Count(text, "@") > 1 ||
		strings.Contains(text[strings.IndexByte(text, '@')+1:], "%") {
		return host{}, errHost
	}
	port, err := strconv.ParseUint(cmp.Or(u.Port(), "0"), 10, 16)
	if err != nil || port == 0 && u.Port() != "" {
		return host{}, errHost
	}
	h := host{port: int(port)}
	if strings.HasPrefix(u.Host, "[") {
		ip, err := netip.ParseAddr(u.Hostname())
		h.addr = ip.Unmap()
		return h, err
	}
	name, err := hostNames.ToASCII(u.Hostname())
	labels := strings.Split(strings.TrimSuffix(name, "."), ".")
	if err != nil || slices.ContainsFunc(labels, badLabel) {
		return host{}, errHost
	}
	if last := labels[len(labels)-1]; strings.Trim(last, "0123456789") == "" || strings.HasPrefix(last, "0x") {
		h.addr, err = parseIPv4(labels)
		return h, err
	}
	h.name = strings.Join(labels, ".")
	return h, nil
}

func badLabel(label string) bool {
	return label == "" || strings.Trim(label, "abcdefghijklmnopqrstuvwxyz0123456789-_") != ""
}

// parseIPv4 reads an address as browsers and inet_aton do: up to four decimal
// or hex numbers, of which the last fills the bytes that remain. It refuses
// leading zeros, which are octal to some readers and decimal to others.
func parseIPv4(parts []string) (netip.Addr, error) {
	var sum uint64
	for i, part := range parts {
		bits := 8
		if i == len(parts)-1 {
			bits = 8 * (4 - i)
		}
		base := 10
		if digits, isHex := strings.CutPrefix(part, "0x"); isHex {
			part, base = "0"+digits, 16
		}
		n, err := strconv.ParseUint(part, base, bits)
		if err != nil || i > 3 || base == 10 && len(part) > 1 && part[0] == '0' {
			return netip.Addr{}, errHost
		}
		sum = sum<<bits | n
	}
	return netip.AddrFrom4([4]byte{byte(sum >> 24), byte(sum >> 16), byte(sum >> 8), byte(sum)}), nil
}

// A hostPattern is one entry of "host_in".
type hostPattern struct {
	host
	subdomains bool
}

func parseHostPattern(text string) (hostPattern, error) {
	text, subdomains := strings.CutPrefix(text, "*.")
	if ip, err := netip.ParseAddr(text); err == nil && ip.Is6() {
		text = "[" + text + "]"
	}
	h, err := parseAuthority(text)
	if err != nil || strings.Contains(text, "@") || subdomains && h.name == "" {
		return hostPattern{}, errHost
	}
	if subdomains {
		h.name = "." + h.name
	}
	return hostPattern{h, subdomains}, nil
}

func (p hostPattern) matches(h host) bool {
	if p.port != 0 && p.port != h.port {
		return false
	}
	return p.subdomains && strings.HasSuffix(h.name, p.name) || h.name == p.name && h.addr == p.addr
}

func urlTest(accept func(host) bool) test {
	return stringTest(func(text string, _ Resolver) verdict {
		h, err := parseURL(text)
		if err != nil {
			return doubt(err.Error())
		}
		return plainly(accept(h))
	})
}

func hostTest(operand any) (test, error) {
	patterns, err := parseEach(operand, "hosts", parseHostPattern)
	return urlTest(func(h host) bool {
		return slices.ContainsFunc(patterns, func(p hostPattern) bool { return p.matches(h) })
	}), err
}

func publicTest(want bool) test {
	return urlTest(func(h host) bool { return h.public() == want })
}

func (h host) public() bool {
	if h.addr.IsValid() {
		return addr.IsPublic(h.addr)
	}
	return addr.IsPublicName(h.name)
}
