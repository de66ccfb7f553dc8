// Package crawltest stands in, on loopback, for the services that the crawler reads.
package crawltest

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/toolward/toolward/crawler/source"
)

// An Object is JSON.
type Object = map[string]any

// A Web is one server that plays every service. It answers 404 to what it has not been given.
type Web struct {
	*httptest.Server

	mu       sync.Mutex
	handlers map[string]http.HandlerFunc
	requests map[string][]*http.Request
}

// New starts a web, which ends with the test.
func New(tb testing.TB) *Web {
	w := &Web{handlers: map[string]http.HandlerFunc{}, requests: map[string][]*http.Request{}}
	w.Server = httptest.NewServer(http.HandlerFunc(w.serve))
	tb.Cleanup(w.Close)
	w.Serve("/osv/v1/query", []byte("{}"))
	return w
}

func (w *Web) serve(rw http.ResponseWriter, r *http.Request) {
	w.mu.Lock()
	handler := w.handlers[r.URL.Path]
	w.requests[r.URL.Path] = append(w.requests[r.URL.Path], r.Clone(r.Context()))
	w.mu.Unlock()
	if handler == nil {
		handler = http.NotFound
	}
	handler(rw, r)
}

// URLs returns settings that point every source at a server with this address.
func URLs(base string) source.URLs {
	return source.URLs{
		NPM: base + "/npm", PyPI: base, GitHub: base + "/github", Registry: base,
		Docker: base + "/docker/catalog.yaml", Smithery: base + "/smithery", OSV: base + "/osv",
	}
}

// Handle sets the handler of a path.
func (w *Web) Handle(path string, handler http.HandlerFunc) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.handlers[path] = handler
}

// Serve answers a path with body, and honours its ETag.
func (w *Web) Serve(path string, body []byte) {
	etag := fmt.Sprintf(`"%x"`, sha256.Sum256(body))
	w.Handle(path, func(rw http.ResponseWriter, r *http.Request) {
		if rw.Header().Set("ETag", etag); r.Header.Get("If-None-Match") == etag {
			rw.WriteHeader(http.StatusNotModified)
			return
		}
		_, _ = rw.Write(body) // the client may have gone
	})
}

// Interpose lets faults answer the next requests for a path, one each. A nil one lets its request through.
func (w *Web) Interpose(path string, faults ...http.HandlerFunc) {
	w.mu.Lock()
	defer w.mu.Unlock()
	usual := w.handlers[path]
	w.handlers[path] = func(rw http.ResponseWriter, r *http.Request) {
		handler := usual
		w.mu.Lock()
		if len(faults) > 0 {
			if faults[0] != nil {
				handler = faults[0]
			}
			faults = faults[1:]
		}
		w.mu.Unlock()
		handler(rw, r)
	}
}

// Requests returns the requests so far whose path holds part. Those for one path are in order.
func (w *Web) Requests(part string) (found []*http.Request) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for path, requests := range w.requests {
		if strings.Contains(path, part) {
			found = append(found, requests...)
		}
	}
	return found
}

// PublishNPM adds a version of a package, as its latest. The extra members go into its manifest.
func (w *Web) PublishNPM(name, version string, files map[string]string, extra Object) {
	tarball := Tarball(files)
	manifest := Manifest(w.URL+"/npm", name, version, tarball)
	maps.Copy(manifest, extra)
	w.Serve("/npm"+TarballPath(name, version), tarball)
	w.Serve("/npm/"+name+"/"+version, JSON(manifest))
	w.Serve("/npm/"+name+"/latest", JSON(manifest))
}

// TarballPath is where a registry keeps a tarball.
func TarballPath(name, version string) string {
	return fmt.Sprintf("/%s/-/%s-%s.tgz", name, name[strings.LastIndex(name, "/")+1:], version)
}

// Manifest is what the npm registry at base says of a version.
func Manifest(base, name, version string, tarball []byte) Object {
	sum := sha512.Sum512(tarball)
	return Object{"name": name, "version": version, "description": "The " + name + " server.", "license": "MIT", "dist": Object{
		"tarball": base + TarballPath(name, version), "integrity": "sha512-" + base64.StdEncoding.EncodeToString(sum[:]),
	}}
}

// PublishRegistry serves rows as the MCP registry does, in pages of a size.
func (w *Web) PublishRegistry(size int, rows ...any) {
	w.Handle("/v0.1/servers", func(rw http.ResponseWriter, r *http.Request) {
		_, _ = rw.Write(RegistryPage(r, size, len(rows), func(i int) any { return rows[i] })) // the client may have gone
	})
}

// RegistryPage is the page that r asks for, of total rows.
func RegistryPage(r *http.Request, size, total int, row func(int) any) []byte {
	start, _ := strconv.Atoi(r.URL.Query().Get("cursor")) // none on the first page
	rows, metadata := []any{}, Object{}
	for i := start; i < min(start+size, total); i++ {
		rows = append(rows, row(i))
	}
	if start+size < total {
		metadata["nextCursor"] = strconv.Itoa(start + size)
	}
	return JSON(Object{"servers": rows, "metadata": metadata})
}

// Row is a registry's row for the latest version of a server. The extra members go into its server.json.
func Row(name, version string, extra Object) Object {
	server := Object{"name": name, "version": version, "description": "The entry " + name + "."}
	maps.Copy(server, extra)
	official := Object{"status": "active", "isLatest": true, "updatedAt": "2026-03-01T12:00:00Z"}
	return Object{"server": server, "_meta": Object{"io.modelcontextprotocol.registry/official": official}}
}

// With sets a member of what the registry itself says in a row.
func With(row Object, key string, value any) Object {
	row["_meta"].(Object)["io.modelcontextprotocol.registry/official"].(Object)[key] = value
	return row
}

// NPMPackages is the member of a server.json that lists npm packages.
func NPMPackages(version string, names ...string) Object {
	var packages []Object
	for _, name := range names {
		packages = append(packages, Object{"registryType": "npm", "identifier": name, "version": version, "transport": Object{"type": "stdio"}})
	}
	return Object{"packages": packages}
}

// Source is the code of a server with these tools.
func Source(tools ...string) map[string]string {
	var code strings.Builder
	code.WriteString(Preamble)
	for _, tool := range tools {
		fmt.Fprintf(&code, "server.registerTool(%q, { description: %q, inputSchema: { id: z.string() } }, async () => ({ content: [] }));\n",
			tool, strings.ReplaceAll(tool, "_", " "))
	}
	return map[string]string{"index.js": code.String()}
}

// Preamble starts the code of a server.
const Preamble = `import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { z } from "zod";
const server = new McpServer({ name: "example", version: "1.0.0" });
`

var gzipWriters = sync.Pool{New: func() any {
	w, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // the level is valid
	return w
}}

// Tarball packs files under one top folder. The same files give the same bytes.
func Tarball(files map[string]string) []byte {
	var out bytes.Buffer
	compressed := gzipWriters.Get().(*gzip.Writer)
	defer gzipWriters.Put(compressed)
	compressed.Reset(&out)
	archive := tar.NewWriter(compressed)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		check(archive.WriteHeader(&tar.Header{Name: "package/" + name, Mode: 0o644, Size: int64(len(files[name]))}))
		_, err := archive.Write([]byte(files[name]))
		check(err)
	}
	check(archive.Close())
	check(compressed.Close())
	return out.Bytes()
}

// JSON marshals a value that a test wrote.
func JSON(v any) []byte {
	data, err := json.Marshal(v)
	check(err)
	return data
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// Status is a fault: a reply with this status, an HTML body, and headers given as names and values in turn.
func Status(code int, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for pair := range slices.Chunk(headers, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		http.Error(w, "<html>no</html>", code)
	}
}

// Truncated is a fault: a reply that ends before its declared length.
func Truncated(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Length", "1000")
	fmt.Fprint(w, `{"servers":[`)
}

// Garbage is a fault: a successful reply that is not what was asked for.
func Garbage(w http.ResponseWriter, _ *http.Request) {
	fmt.Fprint(w, "<html>\x00\xff down for maintenance")
}
