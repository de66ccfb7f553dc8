// Package scantest gives tests a real catalog and a machine whose home is a temporary folder.
package scantest

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify"
	"github.com/toolward/toolward/db/catalogdb"
	"github.com/toolward/toolward/internal/client/clientconfig"
)

// Definitions of tools, whose categories and flags are beyond doubt.
const (
	ReadFile   = `{"name":"read_file","description":"Read the contents of a file.","inputSchema":{"type":"object","properties":{"path":{"type":"string"}},"required":["path"]}}`
	DeleteFile = `{"name":"delete_file","description":"Permanently delete a file.","inputSchema":{"type":"object","properties":{"path":{"type":"string"}}}}`
	FetchPage  = `{"name":"fetch_url","description":"Fetch a web page from a URL and return its content.","inputSchema":{"type":"object","properties":{"url":{"type":"string"}}}}`
	GetTime    = `{"name":"get_time","description":"Get the current time.","inputSchema":{"type":"object"}}`
)

// Catalog returns a catalog with the observations in it.
func Catalog(tb testing.TB, observations ...catalog.Observation) *catalogdb.Catalog {
	tb.Helper()
	store, err := catalogdb.Open(tb.Context(), filepath.Join(tb.TempDir(), "catalog.db"), catalogdb.Classifier{Version: classify.Version, Tool: classify.Tool, Grade: classify.Grade})
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { store.Close() })
	if _, err := store.Ingest(tb.Context(), observations...); err != nil {
		tb.Fatal(err)
	}
	return store
}

// Server describes a package, such as "npm:files", or a URL, with the whole list of its tools.
func Server(tb testing.TB, id, version string, tools ...string) catalog.Observation {
	tb.Helper()
	listing := catalog.Listing{ID: id, Version: version, Source: catalog.Source{Kind: "file"}}
	if scheme, name, _ := strings.Cut(id, ":"); strings.HasPrefix(scheme, "http") {
		listing.ID, listing.Remotes = "remote:"+name[2:], []catalog.Remote{{URL: id}}
	}
	listing.Name = listing.ID[strings.Index(listing.ID, ":")+1:]
	snapshot := &catalog.Snapshot{Sighting: catalog.Sighting{Version: version, Method: catalog.Sandbox, Complete: true}}
	if err := json.Unmarshal([]byte("["+strings.Join(tools, ",")+"]"), &snapshot.Tools); err != nil {
		tb.Fatal(err)
	}
	return catalog.Observation{Listing: listing, Snapshot: snapshot}
}

// Machine returns a machine with an empty home and no variables.
func Machine(tb testing.TB) clientconfig.Machine {
	home := tb.TempDir()
	return clientconfig.Machine{OS: "linux", Home: home, Dir: home, Getenv: func(string) string { return "" }}
}

// Config writes a file in the machine's home and opens it.
func Config(tb testing.TB, m clientconfig.Machine, name, text string) *clientconfig.File {
	tb.Helper()
	path := filepath.Join(m.Home, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		tb.Fatal(err)
	} else if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		tb.Fatal(err)
	}
	return clientconfig.Open(m.Locate(path)[0])
}

// Program installs the running test as the machine's Toolward, and returns its path.
func Program(tb testing.TB, m clientconfig.Machine) string {
	tb.Helper()
	self, err := os.Executable()
	path := filepath.Join(m.Home, "toolward")
	if err != nil {
		tb.Fatal(err)
	} else if err := os.Symlink(self, path); err != nil {
		tb.Skip("this needs links:", err)
	}
	return path
}
