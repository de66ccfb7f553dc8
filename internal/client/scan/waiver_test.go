package scan_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/client/clientconfig"
	"github.com/toolward/toolward/internal/client/launch"
	"github.com/toolward/toolward/internal/client/scan"
	"github.com/toolward/toolward/internal/testenv/scantest"
)

func TestAWaiverHidesNothingNewOrChanged(t *testing.T) {
	const files, web = `"files":{"command":"npx","args":["files","/"],"env":{"TOKEN":"s3cr3t"}},`, `"web":{"command":"uvx","args":["web==1.0"]},`
	sc := newScanner(t)
	waivers, err := scan.NewWaivers(filepath.Join(sc.Machine.Home, "waivers.json"))
	if err != nil {
		t.Fatal(err)
	}
	var list []scan.Waiver
	first := run(t, sc, false, files+web)
	for _, f := range first.Findings {
		w := waivers.For(first, f)
		w.Reason, w.Expires = "Known", time.Now().UTC().Format(time.DateOnly)
		list = append(list, w)
	}
	if err := waivers.Save(list); err != nil {
		t.Fatal(err)
	} else if waivers, err = scan.ReadWaivers(waivers.Path, time.Now()); err != nil {
		t.Fatal(err)
	}
	check := func(what string, r *scan.Report, want ...string) {
		t.Helper()
		waivers.Apply(r)
		if got := slices.Sorted(slices.Values(rules(r))); !slices.Equal(got, want) || r.Reaches(catalog.RiskHigh) != (want != nil) {
			t.Errorf("%s: got %q, want %q", what, got, want)
		}
	}
	all := []string{"broad-access", "dangerous-tools", "leak-path", "plaintext-secret", "unpinned-version"}
	moved := run(t, sc, false, "\n\n"+web+files)
	check("moved", moved)
	if texts := formats(t, moved); strings.Count(texts["sarif"], `"suppressions"`) != len(all) || !strings.Contains(texts["text"], "5 waived") || !strings.Contains(texts["html"], "Known") {
		t.Errorf("waived findings are not shown: %v", texts)
	}
	check("another secret", run(t, sc, false, strings.Replace(files, "s3cr3t", "other", 1)+web), all...)
	check("another server", run(t, sc, false, files+web+`"more":{"command":"x"}`), "leak-path")
	late := run(t, sc, false, files+web)
	late.Time = late.Time.AddDate(0, 0, 1)
	check("expired", late, all...)
	sc.Catalog = scantest.Catalog(t, scantest.Server(t, "pypi:web", "1.0", scantest.FetchPage),
		scantest.Server(t, "npm:files", "3.0.0", scantest.ReadFile, strings.Replace(scantest.DeleteFile, "a file", "any file", 1)))
	check("a changed tool", run(t, sc, false, files+web), "dangerous-tools", "leak-path")
}

func TestFaultyWaiversAreRefused(t *testing.T) {
	const good = `{"waivers":[{"finding":"advisory","config":"a","server":"a","reason":"Known","expires":"2030-06-01","fingerprint":"1"}]}`
	now, path := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), filepath.Join(t.TempDir(), "w.json")
	for text, want := range map[string]string{
		"\ufeff// ours\r\n" + good:                           "",
		strings.Replace(good, "Known", " ", 1):               "needs a reason",
		strings.Replace(good, "2030-06-01", "06/01/2030", 1): "a day such as",
		strings.Replace(good, "2030-06-01", "2099-06-01", 1): "a year at most",
		strings.Replace(good, "fingerprint", "other", 1):     "fingerprint",
		"": "a file of waivers is",
	} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		} else if _, err := scan.ReadWaivers(path, now); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestAPastedConfigReadsNoFile(t *testing.T) {
	sc := newScanner(t)
	script := scantest.Config(t, *sc.Machine, "start.sh", "exec npx files@1.0.0").Path
	scantest.Config(t, *sc.Machine, "server.js", "")
	scantest.Config(t, *sc.Machine, ".env", "LD_PRELOAD=a.so")
	t.Chdir(sc.Machine.Home)
	entries := `"a":{"command":"sh","args":["` + filepath.ToSlash(script) + `"]},"b":{"command":"node","args":["server.js"],"envFile":".env"}`
	extracted := 0
	sc.Extract = func(context.Context, launch.Source) (*catalog.Snapshot, []string, error) {
		extracted++
		return nil, nil, nil
	}
	if r := run(t, sc, false, entries); r.Summary.Assessed != 1 || extracted != 1 || len(r.Findings) != 1 {
		t.Fatalf("on its machine: %+v, %d extracted", r.Summary, extracted)
	}
	sc.Machine = nil
	files := []*clientconfig.File{clientconfig.Read(clientconfig.Location{Path: "pasted"}, strings.NewReader(`{"mcpServers":{`+entries+`}}`))}
	if r := sc.Report(files, sc.Servers(t.Context(), files), time.Now()); r.Summary.Assessed != 0 || extracted != 1 || len(r.Findings) != 0 {
		t.Errorf("pasted: %+v, %d extracted", r.Summary, extracted)
	}
}

func TestSmitheryIsLookedUpByItsOwnName(t *testing.T) {
	sc := newScanner(t)
	sc.Catalog = scantest.Catalog(t, scantest.Server(t, "smithery:Acme/notes", "", scantest.GetTime))
	r := run(t, sc, false, `"a":{"command":"npx","args":["-y","@smithery/cli@latest","run","@Acme/notes"]}`)
	if r.Summary.Assessed != 1 || !slices.Equal(rules(r), []string{"unpinned-version"}) {
		t.Errorf("got %+v", r.Servers[0])
	}
}
