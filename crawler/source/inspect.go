package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/crawler/extract"
	"github.com/toolward/toolward/crawler/internal/archive"
	"github.com/toolward/toolward/crawler/internal/isolate"
)

// Others' source is unpacked and parsed only in worker processes, because it can crash a parser.
var (
	inspector        = isolate.NewRole("extract", inspectHere)
	inspectionLimits = isolate.Limits{Memory: 2 << 30, Time: 5 * time.Minute}
)

const maxInspectors = 8

func init() { inspector.ServeIfWorker() }

type inspectors struct {
	*isolate.Pool[tree, inspection]
}

func newInspectors() inspectors {
	return inspectors{inspector.NewPool(min(runtime.GOMAXPROCS(0), maxInspectors), inspectionLimits)}
}

// A tree is source to read: a local folder, or else an archive.
type tree struct {
	Dir     string
	Program extract.Program
	Archive []byte
	Folder  string // of the server, within the archive
	// Dependencies are the archives of npm packages, by name, to be read as if they were installed in Folder.
	Dependencies map[string][]byte
}

// An inspection is a worker's reply.
type inspection struct {
	Found       extract.Result // without its tools
	Definitions [][]byte       // a gob would lose the annotations that are false
	Manifest    manifest
	Secrets     []string
	Failure     string // why the tree could not be read
	NoArchive   bool
	Listed      bool // the tools are those of a bundle's manifest
}

// contents is what a tree of source shows.
type contents struct {
	extract.Result
	manifest manifest
	secrets  []string
	crashed  bool
	listed   bool
}

// Extract finds the tools in the folder or archive at a path.
func Extract(ctx context.Context, path string) (extract.Result, error) {
	return ExtractProgram(ctx, path, extract.Program{})
}

// ExtractProgram is [Extract] for one of the programs there.
func ExtractProgram(ctx context.Context, path string, program extract.Program) (extract.Result, error) {
	info, err := os.Stat(path)
	if err != nil {
		return extract.Result{}, err
	}
	t := tree{Program: program}
	if info.IsDir() {
		t.Dir = path
	} else if t.Archive, err = archive.Load(path); err != nil {
		return extract.Result{}, err
	}
	pool := newInspectors()
	defer pool.Close()
	found, err := pool.inspect(ctx, t)
	if err != nil {
		return extract.Result{}, fmt.Errorf("%s: %w", path, err)
	}
	return found.Result, nil
}

// inspect reads a tree in a worker. A crash is no error: the tools are unknown, and a note says why.
func (p inspectors) inspect(ctx context.Context, t tree) (contents, error) {
	reply, err := p.Do(ctx, t)
	if crash, ok := errors.AsType[*isolate.Crash](err); ok {
		return contents{Result: extract.Result{Notes: []string{"Its source could not be read: the extractor " + crash.Reason + "."}}, crashed: true}, nil
	}
	switch {
	case err != nil:
		return contents{}, err
	case reply.NoArchive:
		return contents{}, archive.ErrFormat
	case reply.Failure != "":
		return contents{}, errors.New(reply.Failure)
	}
	c := contents{Result: reply.Found, manifest: reply.Manifest, secrets: reply.Secrets, listed: reply.Listed}
	for _, definition := range reply.Definitions {
		tool, err := catalog.ParseTool(definition)
		if err != nil {
			return contents{}, err
		}
		c.Tools = append(c.Tools, tool)
	}
	return c, nil
}

// inspectHere is the worker's side of inspect.
func inspectHere(t tree) (reply inspection) {
	files, err := t.open()
	if err == nil {
		reply.Found, err = t.Program.Tools(context.Background(), files, slices.Collect(maps.Keys(t.Dependencies))...)
	}
	if err != nil {
		return inspection{Failure: err.Error(), NoArchive: errors.Is(err, archive.ErrFormat)}
	}
	reply.Manifest = readManifest(files)
	reply.addBundle(files)
	for _, tool := range reply.Found.Tools {
		reply.Definitions = append(reply.Definitions, tool.Raw)
	}
	reply.Found.Tools = nil
	reply.Secrets = distinct(slices.Concat(reply.Manifest.Secrets, documentedSecrets(files)))
	return reply
}

func (t tree) open() (fs.FS, error) {
	if t.Dir != "" {
		return archive.Dir(t.Dir)
	}
	var parts []archive.Part
	for _, name := range slices.Sorted(maps.Keys(t.Dependencies)) {
		parts = append(parts, archive.Part{Folder: path.Join(t.Folder, "node_modules", name), Data: t.Dependencies[name]})
	}
	files, err := archive.Read(t.Archive, parts...)
	if err != nil || t.Folder == "" {
		return files, err
	}
	if info, err := fs.Stat(files, t.Folder); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("it has no folder %q", t.Folder)
	}
	return fs.Sub(files, t.Folder)
}

// Snapshot returns what was extracted from source on this machine, or nil if that has no tools.
func Snapshot(found extract.Result) *catalog.Snapshot { return contents{Result: found}.snapshot("") }

// snapshot returns nil if no tools were found.
func (c contents) snapshot(version string) *catalog.Snapshot {
	if c.listed {
		return listedTools(c.Tools, version, false, c.Notes...)
	}
	if len(c.Tools) == 0 {
		return nil
	}
	return &catalog.Snapshot{Tools: c.Tools, Texts: c.Texts, Code: c.Code, Sighting: catalog.Sighting{
		Version: version, Method: catalog.Static, Complete: c.Complete, Notes: c.Notes, Conditional: c.Conditional, Extractor: extract.Version,
		TextsRead: c.TextsRead,
	}}
}

// unknown says why there is no snapshot.
func (c contents) unknown() string {
	if len(c.Tools) > 0 {
		return ""
	}
	return cmp.Or(strings.Join(c.Notes, " "), "No tool definitions were found in its source.")
}
