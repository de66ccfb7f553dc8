package addr

import (
	"net/netip"
	"strings"
	"testing"
)

func check(t *testing.T, judge func(string) bool, yes, no string) {
	t.Helper()
	for want, hosts := range map[bool]string{true: yes, false: no} {
		for host := range strings.FieldsSeq(hosts) {
			if judge(host) != want {
				t.Errorf("%s: want %t", host, want)
			}
		}
	}
}

func TestIsPublic(t *testing.T) {
	check(t, func(text string) bool { return IsPublic(netip.MustParseAddr(text)) },
		"1.2.3.4 ::ffff:1.2.3.4 64:ff9b::1.2.3.4 2600::1 2001:200::1",
		`10.0.0.1 ::ffff:10.0.0.1 64:ff9b::10.0.0.1 fe80::1%eth0 192.88.99.1 192.0.2.1 198.51.100.1 203.0.113.1
		2001:db8::1 3fff::1 2002:102:304:: 2001:2::1`)
}

func TestIsPublicName(t *testing.T) {
	check(t, IsPublicName, "example.com Example.COM. local.example.com", "localhost intranet db. a.localhost Printer.LOCAL. x.svc")
}

func TestIsLoopback(t *testing.T) {
	check(t, IsLoopback, "localhost LocalHost:80 127.0.0.1 127.9.9.9:1 ::1 [::1] [::1]:80 [::ffff:127.0.0.1]:80",
		":80 0.0.0.0:80 [::]:80 app.localhost localhost. localhost.example.com 127.0.0.1.example.com localhoſt 10.0.0.1")
}

func TestInLocalhostDomain(t *testing.T) {
	check(t, InLocalhostDomain, "localhost localhost. App.LocalHost", "notlocalhost localhost.example.com")
}
