//go:build e2e && linux

package e2e

import (
	"strings"
	"testing"

	"github.com/toolward/toolward/e2e/internal/e2etest"
	"github.com/toolward/toolward/internal/testenv/crawltest"
)

func TestCrawlOffersAProbeOfWhatItReadInPart(t *testing.T) {
	bubblewrapBackend(t)
	web := crawltest.New(t)
	web.PublishNPM("whole", "1.0.0", crawltest.Source("list_notes"), nil)
	web.PublishNPM("none", "2.0.0", crawltest.Source(), nil)
	web.PublishNPM("part", "3.0.0", map[string]string{"index.js": crawltest.Source("list_notes")["index.js"] + "server.tool(nameOf(), () => {});"}, nil)
	in := e2etest.Install(t)
	crawl := func(args ...string) string {
		return in.Run(append([]string{"crawl", "--advisories=false", "--npm-registry", crawltest.URLs(web.URL).NPM}, args...)...)
	}
	if got := crawl("npm:whole", "npm:none", "npm:part"); !strings.Contains(got, "toolward crawl --probe npm:none@2.0.0 npm:part@3.0.0\n") {
		t.Errorf("no offer in:\n%s", got)
	}
	for why, args := range map[string][]string{
		"the list is complete": {"npm:whole"},
		"it prints JSON":       {"npm:part", "--json"},
		"no sandbox works":     {"npm:part", "--sandbox-backend", "podman", "--sandbox-image", "localhost/absent"},
	} {
		if got := crawl(args...); strings.Contains(got, "--probe") {
			t.Errorf("an offer, though %s:\n%s", why, got)
		}
	}
}
