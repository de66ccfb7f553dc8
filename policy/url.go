package policy

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/toolward/toolward/internal/netguard/addr"
)

// A hostPattern is one entry of "host_in".
type hostPattern struct {
	addr.Host
	subdomains bool
}

func parseHostPattern(text string) (hostPattern, error) {
	text, subdomains := strings.CutPrefix(text, "*.")
	if ip, err := netip.ParseAddr(text); err == nil && ip.Is6() {
		text = "[" + text + "]"
	}
	h, err := addr.ParseHost(text)
	if err != nil || strings.Contains(text, "@") || subdomains && h.Name == "" {
		return hostPattern{}, addr.ErrHost
	}
	if subdomains {
		h.Name = "." + h.Name
	}
	return hostPattern{h, subdomains}, nil
}

func (p hostPattern) matches(h addr.Host) bool {
	if p.Port != 0 && p.Port != h.Port {
		return false
	}
	return p.subdomains && strings.HasSuffix(h.Name, p.Name) || h.Name == p.Name && h.IP == p.IP
}

func urlTest(accept func(addr.Host) bool) test {
	return stringTest(func(text string, _ *Call) verdict {
		h, err := addr.HostOfURL(text)
		if err != nil {
			return doubt(err.Error())
		}
		return plainly(accept(h))
	})
}

func hostTest(operand any) (test, error) {
	patterns, err := parseEach(operand, "hosts", parseHostPattern)
	return urlTest(func(h addr.Host) bool {
		return slices.ContainsFunc(patterns, func(p hostPattern) bool { return p.matches(h) })
	}), err
}

func publicTest(want bool) test {
	return urlTest(func(h addr.Host) bool { return h.Public() == want })
}
