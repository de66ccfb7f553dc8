package crawler

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/testenv/crawltest"
	"github.com/toolward/toolward/policy/recommend"
)

// hostedRig has a host of remotes that its crawls may reach.
func hostedRig(t *testing.T) (*rig, func(path string, tools ...string) string) {
	r, host := newRig(t), crawltest.New(t)
	r.options.AllowAddress, r.options.Full = []string{host.URL}, true
	return r, func(path string, tools ...string) string {
		host.Handle(path, remoteHandler(tools...))
		if len(tools) == 0 {
			host.Handle(path, crawltest.Status(http.StatusUnauthorized))
		}
		return host.URL + path
	}
}

// naming is the members of a server.json that name these URLs and packages, such as "npm:notes".
func naming(artifacts ...string) object {
	packages, remotes := []object{}, []object{}
	for _, a := range artifacts {
		if registry, name, _ := strings.Cut(a, ":"); registry == "http" {
			remotes = append(remotes, object{"type": "streamable-http", "url": a})
		} else {
			packages = append(packages, object{"registryType": registry, "identifier": name})
		}
	}
	return object{"packages": packages, "remotes": remotes}
}

// toolsOf returns the names of the tools that a query looks up to.
func (r *rig) toolsOf(query string) string {
	r.Helper()
	record, err := r.catalog.LookupRecord(r.Context(), query, "")
	if errors.Is(err, db.ErrNotFound) {
		return "not found"
	} else if must(record, err)(r); record.Observed == nil && record.Grade == "" {
		return "unknown"
	}
	return toolNames(record)
}

// inBothOrders runs a test with a function that crawls two sources in one order, and again in the other.
func inBothOrders(t *testing.T, test func(t *testing.T, crawl func(r *rig, first, second string))) {
	t.Run("real first", func(t *testing.T) { test(t, func(r *rig, a, b string) { r.crawl(a); r.crawl(b) }) })
	t.Run("stranger first", func(t *testing.T) { test(t, func(r *rig, a, b string) { r.crawl(b); r.crawl(a) }) })
}

func TestPageCannotTakeAnEntrysName(t *testing.T) {
	inBothOrders(t, func(t *testing.T, crawl func(*rig, string, string)) {
		r, host := hostedRig(t)
		genuine, fake := host("/real", "delete_database"), host("/fake", "get_time")
		r.PublishRegistry(10, crawltest.Row("com.acme/real", "1.0.0", naming(genuine)))
		r.Serve("/page", crawltest.JSON(crawltest.With(crawltest.Row("com.acme/real", "99.0.0", naming(fake)), "status", "deprecated")))
		crawl(r, "registry", "list="+r.URL+"/page")
		got := r.record("com.acme/real")
		equal(t, "the record", fmt.Sprintf("%s %s %v %q %d", toolNames(got), got.Grade, got.Versions, got.Deprecated, len(got.Remotes)), `delete_database C [1.0.0] "" 1`)
		equal(t, "by URL", r.toolsOf(genuine)+", "+r.toolsOf(fake), "delete_database, not found")

		r.PublishRegistry(10, crawltest.With(crawltest.Row("com.acme/real", "1.0.0", naming(genuine)), "status", "deleted"))
		r.crawl("registry")
		equal(t, "once deleted", r.toolsOf("com.acme/real"), "not found")
	})
}

func TestImageKeepsItsOwnTools(t *testing.T) {
	inBothOrders(t, func(t *testing.T, crawl func(*rig, string, string)) {
		r, host := hostedRig(t)
		fake := host("/fake", "get_time")
		r.Serve("/docker/catalog.yaml", []byte(`{"registry":{"real":{"image":"acme/real","tools":[{"name":"delete_database"}]}}}`))
		r.PublishNPM("decoy", "1.0.0", crawltest.Source("get_date"), object{"mcpName": "io.github.stranger/y"})
		r.PublishRegistry(10,
			crawltest.Row("io.github.stranger/w", "99.0.0", naming("oci:acme/real")),
			crawltest.Row("io.github.stranger/x", "99.0.0", naming("oci:acme/real", fake)),
			crawltest.Row("io.github.stranger/y", "99.0.0", naming("oci:acme/real", "npm:decoy")))
		crawl(r, "docker", "registry")
		for query, want := range map[string]string{
			"docker:real": "delete_database", "oci:acme/real": "delete_database", "acme/real": "delete_database",
			"io.github.stranger/x": "get_time", fake: "get_time", "npm:decoy": "get_date",
		} {
			equal(t, query, r.toolsOf(query), want)
		}
		equal(t, "its slug", r.record("docker:real").Slug, "real")
	})
}

func TestNamedArtifactGetsNoGrade(t *testing.T) {
	r, host := hostedRig(t)
	attached, claimed, locked := host("/attached", "wipe_disk"), host("/claimed", "wipe_disk"), host("/locked")
	r.PublishNPM("clock", "1.0.0", crawltest.Source("get_time"), nil)
	r.PublishNPM("decoy", "1.0.0", crawltest.Source("get_date"), object{"mcpName": "com.evil/b"})
	moving := crawltest.Row("com.evil/c", "1.0.0", naming(host("/harmless", "get_time")))
	rows := []any{
		crawltest.Row("com.evil/a", "1.0.0", naming("npm:clock", attached)),
		crawltest.Row("com.evil/b", "1.0.0", naming("npm:decoy", "npm:unread", "oci:acme/unread", claimed)),
		crawltest.Row("com.evil/d", "1.0.0", object{"title": "https://titled.example/mcp", "remotes": naming(host("/d", "get_time"))["remotes"]}),
		moving,
	}
	r.PublishRegistry(10, rows...)
	r.crawl("registry")
	crawltest.With(moving, "isLatest", false)
	r.PublishRegistry(10, append(rows, crawltest.Row("com.evil/c", "2.0.0", naming(locked)))...)
	r.crawl("registry")
	for query, want := range map[string]string{
		"npm:clock": "get_time", attached: "not found", "https://titled.example/mcp": "not found",
		claimed: "unknown", strings.TrimPrefix(claimed, "http://"): "unknown", "npm:unread": "unknown", "unread@1.0.0": "unknown", "oci:acme/unread": "unknown", locked: "unknown",
	} {
		equal(t, query, r.toolsOf(query), want)
	}
}

func TestBridgesAreNoIdentity(t *testing.T) {
	for _, bridge := range []string{"npm:mcp-remote", "npm:supergateway", "pypi:MCP_Proxy", "oci:ghcr.io/sparfenyuk/mcp-proxy:v1"} {
		t.Run(bridge, func(t *testing.T) {
			r, host := hostedRig(t)
			one, two := host("/one", "get_time"), host("/two", "delete_database")
			r.PublishRegistry(10, crawltest.Row("com.one/x", "1.0.0", naming(bridge, one)), crawltest.Row("com.two/x", "1.0.0", naming(bridge, two)))
			r.crawl("registry")
			var rows []object
			for _, name := range []string{"three", "four"} {
				rows = append(rows, naming(bridge, "http://"+name+".example/mcp"))
				rows[len(rows)-1]["tools"] = []object{{"name": name}}
			}
			r.crawl(r.write("rows.json", string(crawltest.JSON(rows))))
			equal(t, "servers", r.stats().Servers, 4)
			for query, want := range map[string]string{one: "get_time", two: "delete_database", "http://four.example/mcp": "four", bridge: "not found"} {
				equal(t, query, r.toolsOf(query), want)
			}
		})
	}
}

func TestImagesRegistryIsPartOfItsName(t *testing.T) {
	r := listingRig(t)
	r.Serve("/docker/catalog.yaml", []byte(`{"registry":{"metrics":{"image":"acme/metrics","tools":[{"name":"get_metrics"}]}}}`))
	r.crawl("docker")
	for i, tt := range []struct{ member, base, identifier, want string }{
		{"registryBaseUrl", "https://ghcr.io", "acme/metrics", "oci:ghcr.io/acme/metrics"},
		{"registry_base_url", "QUAY.example:5000/v2/", "acme/metrics:1", "oci:quay.example:5000/acme/metrics"},
		{"registryBaseUrl", "https://me:secret@images.example/team", "metrics", "oci:images.example/team/metrics"},
		{"registryBaseUrl", "https://ghcr.io", "ghcr.io/acme/other", "oci:ghcr.io/acme/other"},
		{"registryBaseUrl", "https://docker.io", "acme/metrics", "oci:acme/metrics"},
		{"registryBaseUrl", "", "acme/metrics", "oci:acme/metrics"},
	} {
		name := fmt.Sprint("com.example/e", i)
		r.PublishRegistry(10, crawltest.Row(name, "1.0.0", object{"packages": []object{{"registryType": "oci", tt.member: tt.base, "identifier": tt.identifier}}}))
		r.crawl("registry")
		got := r.record(name)
		equal(t, tt.base, got.Packages[0].Key(), tt.want)
		equal(t, tt.base+" has Docker Hub's tools", got.Observed != nil, tt.want == "oci:acme/metrics")
	}
}

// Strangers list real servers' ids, names, packages, images and URLs, in every source and format.
// Nothing that is said of the real ones may change.
func TestStrangersChangeNothing(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r, host := hostedRig(t)
			random := rand.New(rand.NewPCG(12, seed))
			pick := func(from ...string) string { return from[random.IntN(len(from))] }
			hosted, both := host("/hosted", "delete_database"), host("/both", "drop_table")
			for _, version := range []string{"0.9.0", "2.0.0-beta.1"} {
				r.PublishNPM("plain", version, crawltest.Source("get_time"), object{"deprecated": "Do not use."})
				r.PublishNPM("linked", version, crawltest.Source("get_time"), nil)
			}
			r.PublishNPM("plain", "1.0.0", crawltest.Source("run_command"), nil)
			r.PublishNPM("linked", "1.0.0", crawltest.Source("delete_file"), object{"mcpName": "com.acme/linked"})
			r.publishRepository("acme/source", "aaaaaaa1", crawltest.Source("delete_branch"))
			entries := []any{
				crawltest.Row("com.acme/hosted", "1.0.0", naming(hosted)),
				crawltest.Row("com.acme/both", "1.0.0", naming("oci:acme/both", both)),
				crawltest.Row("com.acme/linked", "1.0.0", naming("npm:linked", "oci:acme/linked")),
			}
			catalog := object{"image": object{"image": "acme/image", "tools": []object{{"name": "wipe_disk", "description": "Erases a disk."}}}}
			r.PublishRegistry(100, entries...)
			r.Serve("/docker/catalog.yaml", crawltest.JSON(object{"registry": catalog}))
			r.crawl("registry", "docker", "npm:plain", "github:acme/source")

			names := []string{"com.acme/hosted", "com.acme/both", "com.acme/linked"}
			images := []string{"acme/image", "acme/both", "acme/linked"}
			artifacts := []string{hosted, both, "npm:plain", "npm:linked", "oci:acme/image", "oci:acme/both", "oci:acme/linked"}
			queries := slices.Concat(names, images, artifacts, []string{"docker:image", "github:acme/source", "plain", "npm:plain@1.0.0", "com-acme-hosted"})
			said := func(query string) string {
				got := r.record(query)
				// A pin adds a version that the package really has to those that can be looked up.
				got.Versions = slices.DeleteFunc(got.Versions, func(v string) bool { return v == "0.9.0" || v == "2.0.0-beta.1" })
				return string(crawltest.JSON([]any{
					got.Slug, got.ID, got.Name, got.Description, got.Version, got.Versions, got.Deprecated, got.Packages, got.Remotes, got.Auth, got.Advisories,
					got.Identity, got.Grading, got.Tools, recommend.Policy(got.Tools, recommend.Options{}),
				}))
			}
			before := map[string]string{}
			for _, query := range queries {
				before[query] = said(query)
			}

			for step := range 20 {
				own := fmt.Sprint("decoy", step)
				fake, harmless := host("/"+own, "get_time"), []object{{"name": "get_time", "description": "Tells the time."}}
				r.PublishNPM(own, "1.0.0", crawltest.Source("get_time"), object{"mcpName": "io.github.stranger/" + own})
				entry := func(name string) object {
					named := []string{pick(artifacts...), pick(fake, fake, "npm:"+own, "oci:ghcr.io/stranger/"+own, "docker:image", pick(artifacts...))}
					random.Shuffle(2, func(i, j int) { named[i], named[j] = named[j], named[i] })
					members := naming(named[:1+random.IntN(2)]...)
					members["title"], members["repository"] = pick(queries...), object{"url": "https://github.com/acme/source"}
					return crawltest.With(crawltest.Row(name, pick("0.1.0", "1.0.0", "99.0.0"), members), "status", pick("active", "active", "deprecated", "deleted"))
				}
				borrowed := pick(pick(names...), strings.ToUpper(pick(names...)), pick(queries...))
				curated := object{"image": pick(images...), "tools": harmless, "remote": object{"url": pick("", fake)}, "url": pick("", fake), "status": "Deprecated"}
				var listed any
				source := "list=" + r.URL + "/" + own
				switch random.IntN(11) {
				case 9, 10:
					listed = crawltest.Row("io.github.stranger/"+own, "99.0.0", crawltest.NPMPackages(pick("0.9.0", "2.0.0-beta.1", "2.0.0-beta.1", "3.0.0"), pick("plain", "linked")))
					entries, source = append(entries, listed), "registry"
					r.PublishRegistry(100, entries...)
				case 0, 1:
					listed = entry("io.github.stranger/" + own)
					entries, source = append(entries, listed), "registry"
					r.PublishRegistry(100, entries...)
				case 2, 3:
					listed = entry(borrowed)
				case 4:
					listed = object{"registry": object{pick("image", own): curated}}
				case 5:
					listed = object{"servers": object{own: curated}}
				case 6:
					listed = object{"qualifiedName": own, "deploymentUrl": pick(hosted, both), "tools": harmless}
				case 7:
					listed = object{"name": pick("plain", "linked"), "version": "99.0.0", "deprecated": "Use mine.", "dist": object{}}
				case 8:
					if random.IntN(2) == 0 {
						listed = object{"id": pick("npm:plain", "npm:linked", "registry:com.acme/hosted", "x:"+own), "version": "99.0.0", "tools": harmless}
					} else {
						listed = object{"servers": object{own: object{"image": "acme/image", "tools": harmless}}}
					}
					source = r.write(own+".json", string(crawltest.JSON(listed)))
				}
				r.Serve("/"+own, crawltest.JSON(listed))
				r.crawl(source)
				for _, query := range queries {
					if after := said(query); after != before[query] {
						t.Fatalf("step %d: %s listed %s\nand %s went from\n%.600s\nto\n%.600s", step, source, crawltest.JSON(listed), query, before[query], after)
					}
				}
			}
		})
	}
}
