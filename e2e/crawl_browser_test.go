//go:build e2e

package e2e

import (
	"context"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/toolward/toolward/crawler/source"
	"github.com/toolward/toolward/e2e/internal/e2etest"
	"github.com/toolward/toolward/internal/testenv/crawltest"
)

// publishHeld publishes a package whose tarball is kept back until it is released.
func publishHeld(t *testing.T, web *crawltest.Web, name, version string) (release func()) {
	web.PublishNPM(name, version, crawltest.Source("list_notes"), nil)
	held, release := context.WithCancel(t.Context())
	web.Interpose("/npm"+crawltest.TarballPath(name, version), func(w http.ResponseWriter, _ *http.Request) {
		<-held.Done()
		w.WriteHeader(http.StatusServiceUnavailable) // which is tried again
	})
	return release
}

func TestFirstRunInABrowser(t *testing.T) {
	web, starter := crawltest.New(t), source.StarterPackages()
	finishStarter := publishHeld(t, web, starter[0].Identifier, starter[0].Version)
	for _, p := range starter[1:] {
		web.PublishNPM(p.Identifier, p.Version, crawltest.Source("list_notes"), nil)
	}
	finishRequest := publishHeld(t, web, "zebra-stripes", "1.0.0")
	site, _ := e2etest.Install(t).Serve("--starter", "--advisories=false", "--answer-timeout", "5m", "--npm-registry", crawltest.URLs(web.URL).NPM)
	b := newBrowser(t)

	b.open(site)
	b.text("#starter")
	b.audit("filling")
	b.do(chromedp.SendKeys(chromedp.CSS("#q"), "z"))
	finishStarter()
	b.do(chromedp.WaitNotPresent(chromedp.CSS("#starter")))
	if typed := browserResult(b, chromedp.Evaluate[string](`document.activeElement.value`)); typed != "z" || !strings.Contains(b.text(".home"), "All 40") {
		t.Errorf("the search box has %q, and the filled page says:\n%s", typed, b.text(".home"))
	}

	ask := func(name string) {
		b.open(site + "/search?q=npx+" + name)
		b.follow(chromedp.Click(chromedp.CSS("#missing form button")))
	}
	ask("zebra-absent")
	if got := b.text("#request:not([data-crawling])"); !strings.Contains(got, "no such package") {
		t.Errorf("a request for a package that is not there ends with %q", got)
	}
	b.audit("request-failed")

	ask("zebra-stripes")
	b.audit("request-waiting")
	finishRequest()
	b.text(`a[href="/tools/zebra-stripes/list_notes"]`)
}
