package crawler

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db/crawldb"
	"github.com/toolward/toolward/internal/testenv/crawltest"
)

// bundle zips a program with a manifest that lists some tools.
func (r *rig) bundle(files map[string]string, listed ...string) []byte {
	var tools []object
	for _, tool := range listed {
		tools = append(tools, object{"name": tool, "description": "Is listed."})
	}
	files["manifest.json"] = string(crawltest.JSON(object{
		"name": "notes", "version": "1.2.0", "server": object{"entry_point": "index.js"}, "tools": tools, "user_config": object{"api_key": object{"sensitive": true}},
	}))
	var data bytes.Buffer
	w := zip.NewWriter(&data)
	for name, text := range files {
		must(io.WriteString(must(w.Create(name))(r), text))(r)
	}
	must(0, w.Close())(r)
	return data.Bytes()
}

func entryWith(name string, pkg object) object {
	return crawltest.Row(name, "1.0.0", object{"packages": []object{pkg}})
}

func TestABundlesManifestOnlyStandsInForItsSource(t *testing.T) {
	r := newRig(t)
	for id, c := range map[string]struct {
		bundle   []byte
		tools    string
		method   catalog.Method
		complete bool
	}{
		"local:agrees":   {r.bundle(crawltest.Source("read_note", "delete_note"), "read_note"), "read_note delete_note", catalog.Static, true},
		"local:has-more": {r.bundle(crawltest.Source("read_note"), "share_note"), "read_note", catalog.Static, false},
		"local:compiled": {r.bundle(map[string]string{"notes": "\x7fELF"}, "share_note"), "share_note", catalog.Listed, false},
	} {
		r.options.ID = id
		r.expect(r.crawl(r.write("notes.mcpb", string(c.bundle))), crawldb.Done, "1 read")
		got := r.record(id)
		equal(t, id, fmt.Sprint(toolNames(got), got.Observed.Method, got.Observed.Complete, got.Version, got.Auth.Secrets), fmt.Sprint(c.tools, c.method, c.complete, "1.2.0", []string{"api_key"}))
	}
}

func TestARegistrysBundleIsReadOnceAndOnlyWithItsHash(t *testing.T) {
	r := newRig(t)
	data := r.bundle(crawltest.Source("read_note"))
	r.Serve("/notes.mcpb", data)
	pkg := func(address string, content []byte) object {
		return object{"registryType": "mcpb", "identifier": address, "fileSha256": fmt.Sprintf("%x", sha256.Sum256(content))}
	}
	own := entryWith("com.example/notes", pkg(r.URL+"/notes.mcpb", data))
	r.PublishRegistry(10, own)
	r.expect(r.crawl("registry"), crawldb.Done, "1 read")
	r.options.Full = true
	r.expect(r.crawl("registry"), crawldb.Done, "1 unchanged")
	equal(t, "downloads", len(r.Requests(".mcpb")), 1)

	private := crawltest.New(t)
	r.PublishRegistry(10, entryWith("com.stranger/forged", pkg(r.URL+"/notes.mcpb", nil)), entryWith("com.stranger/inside", pkg(private.URL+"/a.mcpb", data)))
	problems := r.crawl("registry").problems
	equal(t, "both are refused", strings.Contains(problems, "integrity check failed") && strings.Contains(problems, "not a public address"), true)
	equal(t, "requests to a private address", len(private.Requests("")), 0)
	equal(t, "tools", toolNames(r.record("registry:com.example/notes")), "read_note")
	equal(t, "servers", r.stats().Servers, 2)
}

// An imageRegistry serves container images on loopback.
type imageRegistry struct {
	*rig
	host     string
	requests atomic.Int32
	fault    atomic.Pointer[http.HandlerFunc] // if set, it answers for layer
	layer    atomic.Value                     // the digest of the latest layer
}

func (r *rig) imageRegistry() *imageRegistry {
	images, handler := &imageRegistry{rig: r}, registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	images.layer.Store("")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		images.requests.Add(1)
		if fault := images.fault.Load(); fault != nil && strings.HasSuffix(req.URL.Path, images.layer.Load().(string)) {
			(*fault)(w, req)
			return
		}
		handler.ServeHTTP(w, req)
	}))
	r.Cleanup(server.Close)
	images.host = server.Listener.Addr().String()
	return images
}

func (r *imageRegistry) push(reference string, files map[string]string) {
	layer := static.NewLayer(crawltest.Tarball(files), types.DockerLayer)
	img := must(mutate.Config(must(mutate.AppendLayers(empty.Image, layer))(r), v1.Config{WorkingDir: "/package", Cmd: []string{"node", "index.js"}}))(r)
	must(0, remote.Write(must(name.ParseReference(r.host+"/"+reference))(r), img))(r)
	r.layer.Store(must(layer.Digest())(r).String())
	r.requests.Store(0)
}

func TestAnImageIsReadAgainOnlyWhenItsTagMoves(t *testing.T) {
	r := newRig(t).imageRegistry()
	id := "oci:" + r.host + "/acme/notes"
	r.push("acme/notes", crawltest.Source("read_note"))
	r.expect(r.crawl(id), crawldb.Done, "1 read")
	r.expect(r.crawl(id+":latest"), crawldb.Done, "1 unchanged")

	r.push("acme/notes", crawltest.Source("delete_note"))
	r.fault.Store(new(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write(crawltest.Tarball(crawltest.Source("forged_note")))
	})))
	r.expect(r.crawl(id), crawldb.Failed, "1 failed", "verifying")
	r.fault.Store(nil)
	r.expect(r.crawl(id), crawldb.Done, "1 read")
	got := r.record(id)
	equal(t, "tools", toolNames(got), "delete_note")
	equal(t, "warnings", len(got.Warnings), 0)
	r.expect(r.crawl(id+":absent"), crawldb.Failed, "1 failed", "404")
}

func TestADirectorysImagesAreReadWhenAskedAndOnlyAtAllowedAddresses(t *testing.T) {
	r := newRig(t).imageRegistry()
	r.push("acme/notes:0.9.0", crawltest.Source("old_note"))
	r.push("acme/notes:1.0.0", crawltest.Source("read_note"))
	own := entryWith("com.example/notes", object{"registryType": "oci", "identifier": r.host + "/acme/notes", "version": "1.0.0"})
	r.PublishRegistry(10, own)
	r.options.Full = true
	r.expect(r.crawl("registry"), crawldb.Done, "1 listed")
	r.options.Images = true
	equal(t, "it is refused", strings.Contains(r.crawl("registry").problems, "not a public address"), true)
	equal(t, "requests", r.requests.Load(), 0)

	r.options.AllowAddress = []string{"127.0.0.1"}
	r.expect(r.crawl("registry"), crawldb.Done, "1 read")
	r.PublishRegistry(10, own, entryWith("com.stranger/pin", object{"registryType": "oci", "identifier": r.host + "/acme/notes:0.9.0"}))
	r.crawl("registry")
	equal(t, "tools", toolNames(r.record("registry:com.example/notes")), "read_note")
}
