package source

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/crawler/internal/fetch"
	"github.com/toolward/toolward/internal/index/identity"
	"github.com/toolward/toolward/internal/mcp/tooldef"
	"github.com/toolward/toolward/internal/text/plain"
	"github.com/toolward/toolward/internal/text/rawjson"
	"github.com/toolward/toolward/internal/text/textfile"
)

const (
	sniffSize = 4096
	chunkSize = 200 // observations of a file that are held at once
)

var (
	errNoServer   = errors.New("it names no server")
	errNotServers = errors.New("it is not a file of servers or tools, a catalog, a list of links or an archive")
)

// A dataFile is a file of servers or tools while it is being read.
type dataFile struct {
	*Reader
	target int
	path   string
	from   catalog.Source
	emit   func(Result) error

	result   Result
	emitted  int            // results so far
	found    bool           // something in it was understood
	loose    []catalog.Tool // tools that belong to no named server
	words    tooldef.Item   // the texts that belong with them
	faulty   bool           // a part of it could not be read
	isExport bool           // the rest is not read
	previous map[string]int // the line of each undated server so far
}

// dataFile reads JSON, JSON Lines, YAML, Markdown or HTML. If the file was only
// come across in a folder, it is no fault that it is about something else.
func (r *Reader) dataFile(target int, path string, content *bufio.Reader, byChance bool, emit func(Result) error) error {
	f := &dataFile{
		Reader: r, target: target, path: path, emit: emit, previous: map[string]int{},
		from: catalog.Source{Kind: File, Name: filepath.Base(path)},
	}
	head, _ := content.Peek(sniffSize) // an error comes again
	if !looksLikeJSON(head, path) {
		f.readText(content)
	} else if err := f.readValues(content); err != nil {
		return err
	}
	if snapshot := listedTools(f.loose, "", !f.faulty); snapshot != nil {
		addListedTexts(snapshot, f.words)
		l := catalog.Listing{ID: r.localID(path), Source: f.from, Facts: catalog.Facts{Name: stem(path)}}
		f.list(&f.result, target, catalog.Observation{Listing: l, Snapshot: snapshot})
	}
	switch {
	case f.found && f.emitted+len(f.result.Observations)+len(f.result.Errors)+len(f.result.Warnings) == 0:
		f.result.warn("%s lists no servers", path)
	case f.found:
	case byChance && len(f.result.Errors) == 0:
		f.result.warn("%s was passed over: %v", path, errNotServers)
	case len(f.result.Errors) == 0:
		f.fault(errNotServers)
	}
	return emit(f.result)
}

func looksLikeJSON(head []byte, path string) bool {
	text := bytes.TrimSpace(textfile.ToUTF8(head))
	switch extension := strings.ToLower(filepath.Ext(path)); {
	case len(text) == 0, extension == ".md", bytes.HasPrefix(text, []byte("[![")):
		return false
	case text[0] == '{', text[0] == '[', text[0] == '/':
		return true
	default: // JSON Lines may start with a broken line
		return strings.Contains(extension, "json") || bytes.Contains(text, []byte("\n{\""))
	}
}

func (f *dataFile) fault(err error) {
	f.faulty = true
	f.result.fail(fmt.Errorf("%s: %w", f.path, err))
}

// readText reads a document that is not JSON.
func (f *dataFile) readText(content io.Reader) {
	text, err := textfile.ReadAll(content, fetch.MaxDocument)
	if err != nil {
		f.fault(err)
		return
	}
	data, err := asJSON(text)
	if top := members(data); top["about"] != nil && top["type"] != nil {
		data = f.withDockerTools(top)
	}
	if f.found = err == nil && f.native(&f.result, f.target, document{data: data, from: f.from, skip: f.fault}); f.found {
		return
	}
	if extension := strings.ToLower(filepath.Ext(f.path)); extension == ".yaml" || extension == ".yml" {
		if err != nil {
			f.fault(err)
		}
		return
	}
	for _, l := range readPage(text, nil).entries {
		l.Source, f.found = f.from, true
		f.list(&f.result, f.target, catalog.Observation{Listing: l})
	}
}

// withDockerTools completes a server.yaml from the folder that it lies in.
func (f *dataFile) withDockerTools(entry map[string]json.RawMessage) []byte {
	dir := filepath.Dir(f.path)
	if entry["name"] == nil {
		entry["name"], _ = json.Marshal(baseName(dir)) // a string cannot fail
	}
	beside := filepath.Join(dir, "tools.json")
	if info, err := os.Lstat(beside); err == nil && info.Mode().IsRegular() {
		tools, err := textfile.Standardize(readText(os.DirFS(dir), "tools.json", fetch.MaxDocument))
		var list []json.RawMessage
		if err == nil {
			err = json.Unmarshal(tools, &list)
		}
		if err != nil {
			f.result.fail(fmt.Errorf("%s: %w", beside, err))
		} else if len(list) > 0 {
			entry["tools"] = tools
		}
	}
	data, _ := json.Marshal(entry) // it was JSON a moment ago
	return data
}

// readValues reads JSON one top-level value at a time, so that a file of any length fits in memory.
func (f *dataFile) readValues(content io.Reader) error {
	for v, err := range textfile.Values(content) {
		switch {
		case err != nil:
			f.fault(err)
		case v.Fault != nil:
			f.fault(v.Fault)
		case v.JSON[0] == '[':
			for start, end := range rawjson.Children(v.JSON) {
				if f.readValue(v, start, end); f.isExport {
					break
				}
			}
		default:
			f.readValue(v, 0, len(v.JSON))
		}
		if f.isExport {
			return nil
		}
		if len(f.result.Observations)+len(f.result.Errors) >= chunkSize {
			if err := f.emit(f.result); err != nil {
				return err
			}
			f.result, f.found, f.emitted = Result{}, true, f.emitted+1
		}
	}
	return nil
}

func (f *dataFile) readValue(v textfile.Value, start, end int) {
	data := v.JSON[start:end]
	fault := func(err error) { f.fault(v.ErrorAt(start, err.Error())) }
	// Read as a row, a record would lose its advisories and whose word it is.
	if f.isExport = partOfExport(data) != noExport; f.isExport {
		fault(errInExport)
		return
	}
	if f.native(&f.result, f.target, document{data: data, from: f.from, skip: fault}) {
		f.found = true
		return
	}
	var row serverRow
	warning, _ := decode(data, &row) // tooldef words what is wrong with the value as a whole
	f.markForeign(row.Packages)
	if row.MCPServers != nil || row.Servers != nil {
		fault(errors.New("this is a client's configuration; read it with toolward scan"))
		return
	}
	if row.Tools == nil && row.ID == "" && (row.Dependencies != nil || row.Scripts != nil || row.Bin != nil) {
		fault(errors.New("this is a package's manifest; crawl the folder that holds it"))
		return
	}
	for item, err := range tooldef.Items(bytes.NewReader(data)) {
		isServer := row.id() != "" && row.InputSchema == nil && (item.Holder != nil || strings.Contains(row.id(), ":") && row.ID != "")
		if isServer && item.Holder == nil {
			item = tooldef.Item{} // a server that lists no tools
		}
		for _, e := range append(item.Faults, err) {
			if place, ok := errors.AsType[*textfile.Error](e); ok {
				fault(errors.New(place.Message))
			} else if e != nil {
				fault(e)
			}
		}
		for _, e := range item.TextFaults {
			if place, ok := errors.AsType[*textfile.Error](e); ok {
				f.result.warn("%s: %v", f.path, v.ErrorAt(start, place.Message))
			}
		}
		f.found = f.found || isServer || len(item.Tools) > 0
		if !isServer {
			f.loose = append(f.loose, item.Tools...)
			f.words.Texts, f.words.TextsRead = append(f.words.Texts, item.Texts...), append(f.words.TextsRead, item.TextsRead...)
			f.words.TextFaults = append(f.words.TextFaults, item.TextFaults...)
		} else if when, err := parseDate(row.Date); err != nil {
			fault(fmt.Errorf("%s was skipped: its date %s %w", plain.Clip(row.id(), maxLine), plain.Clip(string(row.Date), maxDate), err))
		} else {
			f.readServer(row, when, item, warning, v.Line)
		}
	}
}

// A serverRow is a server in Toolward's own format of files.
type serverRow struct {
	ID, Repository, Version, Source, License looseText
	Name, Description, Homepage              string
	Fidelity                                 string
	Date                                     json.RawMessage
	Packages                                 []registryPackage
	Remotes                                  []registryTransport

	// These show that the value is something else.
	InputSchema, JSONRPC, MCPServers, Servers json.RawMessage
	Tools, Dependencies, Scripts, Bin         json.RawMessage
}

// id is empty for what is no server. A row that gives none is known by its package, else by its name.
func (s serverRow) id() string {
	id := strings.TrimSpace(string(s.ID))
	packages := registryServer{Packages: s.Packages}.listing().Packages
	bridged := identity.IsBridge(id) || id == "" && s.Name == "" && len(packages) < len(s.Packages)
	switch {
	case s.JSONRPC != nil:
		return ""
	case bridged && len(s.Remotes) > 0 && s.Remotes[0].URL != "":
		return identity.AddressKey(withoutCredentials(s.Remotes[0].URL))
	case strings.Contains(id, ":"):
		return id
	case len(packages) > 0 && packages[0].Registry != "" && packages[0].Identifier != "":
		return packages[0].Key()
	case s.Name != "", strings.Trim(id, "0123456789") != "":
		return cmp.Or(id, s.Name)
	}
	return ""
}

func (f *dataFile) readServer(row serverRow, when time.Time, item tooldef.Item, warning string, line int) {
	l := registryServer{
		Name: row.Name, Description: row.Description, Version: row.Version, WebsiteURL: row.Homepage,
		Repository: row.Repository, Packages: row.Packages, Remotes: row.Remotes,
	}.listing()
	l.ID, l.Source, l.Licence, l.Warnings = row.id(), f.from, string(row.License), append(l.Warnings, warning)
	if !strings.Contains(l.ID, ":") { // a name alone means something only within its file
		l.Name = cmp.Or(l.Name, l.ID)
		l.ID = "name:" + l.ID + "-" + fingerprint(f.from.Name, string(row.Repository))
	}
	if len(l.ID) > maxID {
		f.fault(fmt.Errorf("line %d: the id is longer than %d bytes", line, maxID))
		return
	}
	if origin := string(row.Source); origin != "" && !filepath.IsAbs(origin) && len(origin) <= maxLine {
		l.Source.Name = withoutCredentials(origin)
	}
	snapshot := listedTools(item.Tools, l.Version, len(item.Faults) == 0)
	if snapshot != nil {
		snapshot.Time = when
		addListedTexts(snapshot, item)
		if row.Fidelity == "names-only" {
			snapshot.Notes = []string{"The source gives only the names of the tools."}
		}
	} else if len(item.Texts) > 0 {
		f.result.warn("%s: line %d: %s lists no tools, so its instructions, prompts and resources were not stored", f.path, line, l.ID)
	}
	// Two undated rows for one server would undo each other at every crawl.
	if key := strings.Join([]string{l.ID, l.Version, l.Source.Name}, "\n"); when.IsZero() {
		if first, repeated := f.previous[key]; repeated {
			f.result.warn(`%s: line %d: %s was skipped: line %d has the same id, and neither has a "date" or another "version"`, f.path, line, l.ID, first)
			return
		}
		f.previous[key] = line
	}
	f.list(&f.result, f.target, catalog.Observation{Listing: l, Snapshot: snapshot})
}
