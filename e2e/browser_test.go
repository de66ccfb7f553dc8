//go:build e2e

package e2e

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/toolward/toolward/e2e/internal/e2etest"
	"github.com/toolward/toolward/internal/testenv/wait"
)

// A browser is one tab of a headless Chromium. Its test fails if a page throws or breaks the content security policy.
// CHROME names the program if it is not on the path, and SCREENSHOTS a folder in which audit leaves pictures.
type browser struct {
	t   *testing.T
	ctx context.Context
}

// browserTimeout bounds each step. It only matters when a test fails.
const browserTimeout = 2 * time.Minute

func newBrowser(t *testing.T) *browser {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU, chromedp.WindowSize(1280, 900),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox) // it does not start as root otherwise
	}
	for _, name := range []string{os.Getenv("CHROME"), "chromium"} {
		if path, err := exec.LookPath(name); err == nil {
			options = append(options, chromedp.ExecPath(path))
			break
		}
	}
	ctx, stopBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	var watching sync.WaitGroup
	t.Cleanup(func() { closeTab(); stopBrowser(); watching.Wait() })
	if err := chromedp.Do(ctx); err != nil {
		t.Fatalf("start Chromium (set CHROME if it is not on the path): %v", err)
	}
	messages := chromedp.Console(ctx)
	watching.Go(func() {
		for m, err := range messages {
			if err != nil {
				return
			}
			if m.IsException() || m.Source == "security" {
				t.Errorf("%s: %s", m.URL, m.Text)
			}
		}
	})
	return &browser{t, ctx}
}

// browserResult runs one action and returns its result.
func browserResult[T any](b *browser, action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, browserTimeout)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	b.check(err)
	return result
}

func (b *browser) check(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

// do runs actions that stay on the page.
func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	browserResult(b, chromedp.Steps(steps...))
}

// follow runs actions that end by loading a page, and returns that page's status.
func (b *browser) follow(steps ...chromedp.Action[chromedp.Void]) int {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, browserTimeout)
	defer cancel()
	response, err := chromedp.RunResponse(ctx, steps...)
	b.check(err)
	return int(response.Status)
}

func (b *browser) open(url string) int {
	b.t.Helper()
	return b.follow(chromedp.Navigate(url))
}

// text waits for the element that a selector names, and returns its visible text.
func (b *browser) text(selector string) string {
	b.t.Helper()
	return strings.TrimSpace(browserResult(b, chromedp.Text(chromedp.CSS(selector))))
}

func (b *browser) disableScripts() {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
	b.check(err)
}

// download clicks a link and returns the file of that name that the browser saves.
func (b *browser) download(selector, name string) []byte {
	b.t.Helper()
	dir := b.t.TempDir()
	_, err := chromedp.CallBrowser(b.ctx, cdpbrowser.SetDownloadBehavior,
		cdpbrowser.SetDownloadBehaviorParams{Behavior: cdpbrowser.SetDownloadBehaviorBehaviorAllow, DownloadPath: dir})
	b.check(err)
	b.do(chromedp.Click(chromedp.CSS(selector)))
	var content []byte
	wait.Until(b.t, name+" is downloaded", func() bool {
		content, _ = os.ReadFile(filepath.Join(dir, name)) // it gets its name once it is whole
		return len(content) > 0
	})
	return content
}

// A view is a screen on which pages must work.
type view struct {
	name, scheme  string
	width, height int64
	axe           bool // two views cover both widths and both schemes
}

var views = []view{
	{"phone", "dark", 375, 800, true}, {"phone", "light", 375, 800, false},
	{"desktop", "dark", 1280, 900, false}, {"desktop", "light", 1280, 900, true},
}

func (b *browser) emulate(v view) {
	b.t.Helper()
	b.do(chromedp.EmulateViewport(v.width, v.height))
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia,
		emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: v.scheme}}})
	b.check(err)
}

const findFaults = `axe.run({resultTypes: ["violations"], preload: false}).then(r => r.violations
	.filter(v => v.impact === "serious" || v.impact === "critical")
	.map(v => v.id + " at " + v.nodes[0].target + ": " + v.nodes[0].failureSummary))`

// audit checks the current page in every view: nothing overflows, and axe finds no serious fault.
func (b *browser) audit(name string) {
	b.t.Helper()
	axe, err := os.ReadFile(filepath.Join(e2etest.NPM(b.t, "axe-core@4.14.1"), "node_modules", "axe-core", "axe.min.js"))
	b.check(err)
	browserResult(b, chromedp.Evaluate[bool](string(axe)+";true"))
	for _, v := range views {
		b.emulate(v)
		label := name + "-" + v.name + "-" + v.scheme
		if extra := browserResult(b, chromedp.Evaluate[int](`document.documentElement.scrollWidth - innerWidth`)); extra > 0 {
			b.t.Errorf("%s: the page is %d pixels wider than the screen", label, extra)
		}
		if dir := os.Getenv("SCREENSHOTS"); dir != "" {
			b.check(os.MkdirAll(dir, 0o755))
			b.check(os.WriteFile(filepath.Join(dir, label+".png"), browserResult(b, chromedp.FullScreenshot(100)), 0o644))
		}
		if v.axe {
			for _, fault := range browserResult(b, chromedp.Evaluate[[]string](findFaults, chromedp.EvalAwaitPromise)) {
				b.t.Errorf("%s: %s", label, fault)
			}
		}
	}
}
