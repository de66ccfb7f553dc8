package crawler

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/toolward/toolward/crawler/internal/fetch"
	"github.com/toolward/toolward/crawler/source"
	"github.com/toolward/toolward/db/crawldb"
	"github.com/toolward/toolward/internal/testenv/crawltest"
)

// Each server here behaves as its service is reported to.

func number(req *http.Request, parameter string) int {
	n, _ := strconv.Atoi(req.URL.Query().Get(parameter))
	return n
}

func window[T any](all []T, from, size int) []T {
	return append([]T{}, all[min(from, len(all)):min(from+size, len(all))]...)
}

func answer(w http.ResponseWriter, body any) { fmt.Fprintf(w, "%s", crawltest.JSON(body)) }

func TestRegistryOutageIsSatOut(t *testing.T) {
	r := listingRig(t)
	r.PublishRegistry(2, numberedRows(10)...)
	outage := slices.Repeat([]http.HandlerFunc{crawltest.Status(http.StatusBadGateway)}, crawldb.MaxAttempts-1)
	r.Interpose("/v0.1/servers", append(make([]http.HandlerFunc, 3), outage...)...)
	var shown strings.Builder
	run := must(New(r.catalog, r.options).Crawl(t.Context(), registryTarget, NewDisplay(&shown, false)))(t)
	r.expect(report{Run: run}, crawldb.Done, "10 listed")
	equal(t, "the wait is told of", strings.Contains(shown.String(), "502 Bad Gateway; trying again in"), true)

	var patience time.Duration
	for attempt := 1; attempt < crawldb.MaxAttempts; attempt++ {
		patience += fetch.Backoff(attempt, time.Second)
	}
	equal(t, "patience", patience.Truncate(time.Minute), 4*time.Minute)
}

func TestRegistryCursorIsKept(t *testing.T) {
	r := listingRig(t)
	r.PublishRegistry(2, numberedRows(10)...)
	outage := slices.Repeat([]http.HandlerFunc{crawltest.Status(http.StatusBadGateway)}, crawldb.MaxAttempts)
	r.Interpose("/v0.1/servers", append(make([]http.HandlerFunc, 3), outage...)...)
	got := r.crawl("registry")
	r.expect(got, crawldb.Failed, "6 listed, 1 failed", "registry, page 4: read only in part (6 servers so far)")
	equal(t, "coverage", got.Directories[0], crawldb.Directory{Source: "registry", Listed: 6, Partial: true})

	before := len(r.Requests("/v0.1/servers"))
	got = r.crawl("registry")
	r.expect(got, crawldb.Done, "4 listed", "carrying on from page 4")
	equal(t, "its first cursor", r.Requests("/v0.1/servers")[before].URL.Query().Get("cursor"), "6")
	equal(t, "coverage", got.Directories[0], crawldb.Directory{Source: "registry", Listed: 10})
	r.expect(r.crawl("registry"), crawldb.Done, "10 listed")
}

func TestLatestVersionsComeFirst(t *testing.T) {
	for _, filter := range []string{"honoured", "ignored", "refused"} {
		t.Run(filter, func(t *testing.T) {
			r := listingRig(t)
			var all, latest []any
			for i := range 12 {
				row := crawltest.With(crawltest.Row(fmt.Sprint("com.example/s", i/3), fmt.Sprint("1.0.", i%3), nil), "isLatest", i%3 == 2)
				if all = append(all, row); i%3 == 2 {
					latest = append(latest, row)
				}
			}
			var known atomic.Int32 // servers stored before an earlier version was asked for
			r.Handle("/v0.1/servers", func(w http.ResponseWriter, req *http.Request) {
				rows := all
				switch asked := req.URL.Query().Get("version") == "latest"; {
				case asked && filter == "refused":
					w.WriteHeader(http.StatusUnprocessableEntity)
					return
				case asked && filter == "honoured":
					rows = latest
				case number(req, "cursor") == 0:
					stats, _ := r.catalog.Stats(req.Context())
					known.Store(int32(stats.Servers))
				}
				fmt.Fprintf(w, "%s", crawltest.RegistryPage(req, 2, len(rows), func(i int) any { return rows[i] }))
			})
			r.expect(r.crawl("registry"), crawldb.Done, "4 listed")
			got := r.record("com.example/s3")
			equal(t, "versions", fmt.Sprint(got.Version, got.Versions), "1.0.2[1.0.2 1.0.1 1.0.0]")
			want := map[string]string{"honoured": "4 8", "ignored": "0 6", "refused": "0 7"}
			equal(t, "servers known first, and pages", fmt.Sprint(known.Load(), len(r.Requests("/v0.1/servers"))), want[filter])
		})
	}
}

func TestSmitheryIsReadPastItsWindow(t *testing.T) {
	for _, seeded := range []bool{true, false} {
		t.Run(fmt.Sprint("seed works ", seeded), func(t *testing.T) {
			r := newRig(t)
			var servers []object
			for i := range 19 {
				servers = append(servers, object{"qualifiedName": fmt.Sprint("s", i)})
				r.Serve(fmt.Sprint("/smithery/servers/s", i), crawltest.JSON(servers[i]))
			}
			r.Handle("/smithery/servers", func(w http.ResponseWriter, req *http.Request) {
				given := servers
				if !seeded || !req.URL.Query().Has("seed") {
					given = servers[:10]
				}
				answer(w, object{"servers": window(given, 5*(number(req, "page")-1), 5), "pagination": object{"totalPages": (len(given) + 4) / 5, "totalCount": 19}})
			})
			if seeded {
				r.expect(r.crawl("smithery"), crawldb.Done, "19 listed")
			} else {
				r.expect(r.crawl("smithery"), crawldb.Failed, "10 listed, 1 failed", "read only in part (10 of 19 servers)")
			}
		})
	}
}

// serveNPMSearch wraps round past 5,000, and refuses every eleventh search. It knows the given ways to narrow a query.
func (r *rig) serveNPMSearch(n int, syntax ...string) {
	random := rand.New(rand.NewPCG(1, 2))
	var packages []object
	for i := range n {
		keywords := []string{"mcp-server", []string{"files", "mail", "sql"}[random.IntN(3)]}
		if random.IntN(2) == 0 {
			keywords = append(keywords, "ai")
		}
		name := fmt.Sprint("_", i) // not a valid name, so that thousands need not be stored
		if i%50 == 0 {
			name = fmt.Sprint("p", i)
		}
		packages = append(packages, object{"package": object{"name": name, "version": "1.0.0", "keywords": keywords}})
	}
	var searches atomic.Int32
	r.Handle("/npm/-/v1/search", func(w http.ResponseWriter, req *http.Request) {
		if searches.Add(1)%11 == 0 {
			crawltest.Status(http.StatusTooManyRequests, "Retry-After", "0")(w, req)
			return
		}
		matches, from := packages, number(req, "from")
		for _, joint := range syntax {
			if word, ok := strings.CutPrefix(req.URL.Query().Get("text"), "keywords:mcp-server"+joint); ok {
				matches = slices.DeleteFunc(slices.Clone(packages), func(p object) bool {
					return slices.Contains(p["package"].(object)["keywords"].([]string), word) == (joint == ",-")
				})
			}
		}
		if from > 5000 {
			from = 0
		}
		answer(w, object{"total": len(matches), "objects": window(matches, from, min(number(req, "size"), 250))})
	})
}

func TestNPMSearchIsSplit(t *testing.T) {
	for _, syntax := range [][]string{{"+", ",-"}, {" "}} {
		t.Run(fmt.Sprint(syntax), func(t *testing.T) {
			r := listingRig(t)
			r.serveNPMSearch(6000, syntax...)
			r.expect(r.crawl("npm-search"), crawldb.Done, "120 listed")
		})
	}
	t.Run("nothing narrows it", func(t *testing.T) {
		r := listingRig(t)
		r.serveNPMSearch(6000)
		r.expect(r.crawl("npm-search"), crawldb.Failed, "105 listed, 1 failed", "read only in part (105 of 6,000 servers)")
	})
}

func TestGitHubSearchIsSliced(t *testing.T) {
	for _, spans := range []bool{true, false} {
		t.Run(fmt.Sprint("spans work ", spans), func(t *testing.T) {
			r := listingRig(t)
			r.Handle("/github/search/repositories", func(w http.ResponseWriter, req *http.Request) {
				_, span, _ := strings.Cut(req.URL.Query().Get("q"), " created:")
				first, last, sliced := strings.Cut(span, "..")
				var items []object
				for i := range 1100 {
					created := time.Date(2025, time.March, 1, i, 0, 0, 0, time.UTC).Format(time.RFC3339)
					if !spans || !sliced || first <= created && created <= last {
						items = append(items, object{"full_name": fmt.Sprint("acme/r", i)})
					}
				}
				answer(w, object{"total_count": len(items), "items": window(window(items, 0, 1000), 100*(number(req, "page")-1), 100)})
			})
			if spans {
				r.expect(r.crawl("github-search"), crawldb.Done, "1,100 listed")
			} else {
				r.expect(r.crawl("github-search"), crawldb.Failed, "1,000 listed, 1 failed", "read only in part (1,000 of 1,100 servers)")
			}
		})
	}
}

// limitGitHub lists n repositories, and lets refuse answer for any of them.
func (r *rig) limitGitHub(n int, refuse func(http.ResponseWriter) bool) {
	var items []object
	for i := range n {
		name := fmt.Sprint("acme/r", i)
		items = append(items, object{"full_name": name})
		r.publishRepository(name, "aaaaaaa1", crawltest.Source("look"))
		r.Handle("/github/repos/"+name, func(w http.ResponseWriter, _ *http.Request) {
			if !refuse(w) {
				answer(w, object{"full_name": name, "default_branch": "main"})
			}
		})
	}
	r.Serve("/github/search/repositories", crawltest.JSON(object{"total_count": n, "items": items}))
}

func TestGitHubsResetIsWaitedFor(t *testing.T) {
	r := newRig(t)
	var mu sync.Mutex
	var reset time.Time
	left := 0
	r.limitGitHub(20, func(w http.ResponseWriter) bool {
		mu.Lock()
		defer mu.Unlock()
		if !time.Now().Before(reset) {
			reset, left = time.Now().Add(2*time.Second).Truncate(time.Second), 12
		}
		left--
		w.Header().Set("X-RateLimit-Remaining", strconv.Itoa(max(left, 0)))
		w.Header().Set("X-RateLimit-Reset", strconv.FormatInt(reset.Unix(), 10))
		if left < 0 {
			w.WriteHeader(http.StatusForbidden)
		}
		return left < 0
	})
	r.expect(r.crawl("github-search"), crawldb.Done, "20 read")
}

func TestALimitThatNeverLiftsFailsTheCrawl(t *testing.T) {
	r := newRig(t)
	r.options.Workers, r.options.Second = 1, 100*time.Microsecond
	r.limitGitHub(40, func(w http.ResponseWriter) bool {
		http.Error(w, `{"message":"You have exceeded a secondary rate limit."}`, http.StatusForbidden)
		return true
	})
	r.expect(r.crawl("github-search"), crawldb.Failed, "40 failed", "after every pause", "--github-token")
	equal(t, "requests", len(r.Requests("/repos/")), 9)
}

func TestToolHivesNewerCatalog(t *testing.T) {
	r := listingRig(t)
	meta := func(key string, entry object) object {
		return object{"io.modelcontextprotocol.registry/publisher-provided": object{"io.github.stacklok": object{key: entry}}}
	}
	path := r.write("registry-upstream.json", string(crawltest.JSON(object{"version": "1.0.0", "data": object{"servers": []any{
		object{
			"name": "io.github.stacklok/notes", "version": "1.0.0",
			"packages": []object{{"registryType": "oci", "identifier": "images.example/notes:2", "environmentVariables": []object{{"name": "NOTES", "isSecret": true}}}},
			"_meta":    meta("images.example/notes:2", object{"tools": []string{"find", "wipe"}, "tool_definitions": []object{{"name": "find", "description": "Finds a note."}}}),
		},
		object{
			"name": "io.github.stacklok/mail", "remotes": []object{{"type": "sse", "url": "https://mail.example/mcp"}},
			"_meta": meta("https://mail.example/mcp", object{"status": "Deprecated", "tools": []string{"send"}, "oauth_config": object{}}),
		},
	}}})))
	r.expect(r.crawl(path), crawldb.Done, "2 read")
	notes, mail := r.record("toolhive:notes"), r.record("toolhive:mail")
	equal(t, "an image", fmt.Sprint(toolNames(notes), notes.Auth, notes.Tools[0].Tool.Description), "find wipe{api-key [NOTES]}Finds a note.")
	equal(t, "a remote", fmt.Sprint(toolNames(mail), mail.Auth, mail.Deprecated != ""), "send{oauth []} true")
}

func TestPyPIServersAreDiscovered(t *testing.T) {
	for form, index := range map[string]string{
		"JSON": `{"meta":{},"projects":[{"name":"requests"},{"name":"Notes_MCP"},{"name":"mcp-empty"},{"name":"../mcp"}]}`,
		"HTML": `<html><a href="/simple/requests/">requests</a><a href="notes-mcp/">Notes_MCP</a>` + "\n" + `<a href="mcp-empty/">mcp-empty</a>`,
	} {
		t.Run(form, func(t *testing.T) {
			r := newRig(t)
			r.Serve("/simple/", []byte(index))
			sdist := crawltest.Tarball(map[string]string{"notes/server.py": pythonServer})
			r.Serve("/notes.tar.gz", sdist)
			r.Serve("/pypi/Notes_MCP/json", fmt.Appendf(nil, `{"info":{"name":"Notes_MCP","version":"1.0"},"urls":[{"url":"/notes.tar.gz","digests":{"sha256":"%x"}}]}`, sha256.Sum256(sdist)))
			r.expect(r.crawl("pypi-search"), crawldb.Done, "1 read, 1 failed", "pypi:mcp-empty")
			equal(t, "tools and servers", fmt.Sprint(toolNames(r.record("pypi:notes-mcp")), " ", r.stats().Servers), "read_note 1")
			r.options.Follow = new(false)
			r.expect(r.crawl("pypi-search=mcp_empty"), crawldb.Done, "1 listed")
			equal(t, "source", r.record("pypi:mcp-empty").Sources[0].Kind, source.PyPISearch)
		})
	}
}

func TestAListThatBreaksOffIsNotDone(t *testing.T) {
	r := listingRig(t)
	r.Serve("/dir", []byte(`<html><ul><li><a href="https://github.com/acme/one">One</a></li></ul><a rel="next" href="/dir/2">More</a>`))
	r.expect(r.crawl("list="+r.URL+"/dir"), crawldb.Failed, "1 listed, 1 failed", "read only in part (1 server so far)")
}

func TestAProbeThatIsToldToWaitComesBack(t *testing.T) {
	r, operator := newRig(t), crawltest.New(t)
	r.options.AllowAddress = []string{operator.URL}
	var rows []any
	for i := range 3 {
		path := fmt.Sprint("/", i)
		operator.Handle(path, remoteHandler("look"))
		rows = append(rows, crawltest.Row(fmt.Sprint("com.example/s", i), "1.0.0", object{"remotes": []object{{"url": operator.URL + path}}}))
	}
	operator.Interpose("/1", nil, crawltest.Status(http.StatusTooManyRequests, "Retry-After", "1"))
	r.PublishRegistry(10, rows...)
	r.expect(r.crawl("registry"), crawldb.Done, "3 read")
}
