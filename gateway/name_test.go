package gateway_test

import (
	"net/url"
	"strings"
	"testing"

	"github.com/toolward/toolward/gateway"
)

func TestDerivedNamesDifferAndKeepSecrets(t *testing.T) {
	seen := map[string]bool{}
	check := func(name, want string) {
		if !strings.HasPrefix(name, want+"-") || len(name) != len(want)+9 || seen[name] {
			t.Errorf("got %q, want a new name of %q and a hash", name, want)
		}
		seen[name] = true
	}
	for command, want := range map[string]string{
		"npx -y @scope/server-memory@1.2.3": "server-memory", "npx -y @other/server-memory@1.2.3": "server-memory",
		"uvx --token secret mcp-git": "uvx", "/usr/bin/db-mcp secret": "db-mcp", "python3 -m weather": "weather", "./---": "server",
	} {
		check(gateway.CommandName(strings.Fields(command)), want)
	}
	for _, path := range []string{"/secret/a", "/secret/b"} {
		check(gateway.URLName(&url.URL{Scheme: "https", Host: "mcp.example:8443", Path: path}), "mcp.example")
	}
}
