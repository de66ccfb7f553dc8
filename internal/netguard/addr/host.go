package addr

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
)

// A Host is the host of a URL, in the one spelling that all of its spellings share.
type Host struct {
	Name string     // in lower-case ASCII, without a final dot; empty for an address
	IP   netip.Addr // valid for an address
	Port int        // 0 in a pattern that names none
}

var (
	errURL = errors.New("is not a well-formed http or https URL")
	// ErrHost means that a text is no host.
	ErrHost = errors.New(`is not a host; write one like "example.com" or "*.example.com", without a scheme or path`)

	hostNames = idna.New(idna.MapForLookup(), idna.StrictDomainName(false), idna.CheckHyphens(false))
)

// HostOfURL returns a URL's host. It refuses the URLs on whose host parsers disagree.
func HostOfURL(text string) (Host, error) {
	scheme, rest, _ := strings.Cut(text, "://")
	port, ok := map[string]int{"http": 80, "https": 443}[strings.ToLower(scheme)]
	if !ok || strings.ContainsFunc(text, unicode.IsControl) {
		return Host{}, errURL
	}
	if end := strings.IndexAny(rest, "/?#"); end >= 0 {
		rest = rest[:end]
	}
	h, err := ParseHost(rest)
	if err != nil {
		return Host{}, errURL
	}
	h.Port = cmp.Or(h.Port, port)
	return h, nil
}

// ParseHost reads a host with an optional user and port.
func ParseHost(text string) (Host, error) {
	u, err := url.Parse("http://" + text)
	if err != nil || len(u.Host) > 1024 || strings.ContainsAny(text, `\/?# `) || strings.Count(text, "@") > 1 ||
		strings.Contains(text[strings.IndexByte(text, '@')+1:], "%") {
		return Host{}, ErrHost
	}
	port, err := strconv.ParseUint(cmp.Or(u.Port(), "0"), 10, 16)
	if err != nil || port == 0 && u.Port() != "" {
		return Host{}, ErrHost
	}
	h := Host{Port: int(port)}
	if strings.HasPrefix(u.Host, "[") {
		addr, err := netip.ParseAddr(u.Hostname())
		h.IP = addr.Unmap()
		return h, err
	}
	name, err := hostNames.ToASCII(u.Hostname())
	labels := strings.Split(strings.TrimSuffix(name, "."), ".")
	if err != nil || slices.ContainsFunc(labels, badLabel) {
		return Host{}, ErrHost
	}
	if last := labels[len(labels)-1]; strings.Trim(last, "0123456789") == "" || strings.HasPrefix(last, "0x") {
		h.IP, err = parseIPv4(labels)
		return h, err
	}
	h.Name = strings.Join(labels, ".")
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
			return netip.Addr{}, ErrHost
		}
		sum = sum<<bits | n
	}
	return netip.AddrFrom4([4]byte{byte(sum >> 24), byte(sum >> 16), byte(sum >> 8), byte(sum)}), nil
}

// Public judges the host as it is written, with no DNS query.
func (h Host) Public() bool {
	if h.IP.IsValid() {
		return IsPublic(h.IP)
	}
	return IsPublicName(h.Name)
}

// String returns the name or the address, without the port.
func (h Host) String() string {
	if h.IP.IsValid() {
		return h.IP.String()
	}
	return h.Name
}
