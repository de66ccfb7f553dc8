package addr

import (
	"net"
	"net/netip"
	"strings"
)

// IsLoopback reports whether a host, with or without a port, can only mean this machine.
// A name such as app.localhost does not count, because many resolvers ask DNS about it.
func IsLoopback(host string) bool {
	name := Hostname(host)
	ip, _ := netip.ParseAddr(name) // the zero address is not loopback
	return ip.IsLoopback() || strings.ToLower(name) == "localhost"
}

// InLocalhostDomain reports whether name is localhost or lies under it. Such a name is meant
// for this machine. Use [IsLoopback] to decide whether to trust it.
func InLocalhostDomain(name string) bool {
	domain, _ := topLevelDomain(name)
	return domain == "localhost"
}

// Hostname returns host without any port or brackets.
func Hostname(host string) string {
	if name, _, err := net.SplitHostPort(host); err == nil {
		return name
	}
	return strings.Trim(host, "[]")
}
