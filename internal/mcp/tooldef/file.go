// Package tooldef reads files of tool definitions, and notices input schemas that strict clients refuse.
//
// A file is a tools/list reply or result, an array, or JSON Lines, of tools or of servers with their tools.
// Instructions, prompts and resources may stand beside the tools, or in results of their own.
package tooldef

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/text/plain"
	"github.com/toolward/toolward/internal/text/rawjson"
	"github.com/toolward/toolward/internal/text/textfile"
)

// An Item is one part of a file, in the order written.
type Item struct {
	Line int
	// Holder is the object that held Tools under "tools": a server or a
	// tools/list result. It is nil for a tool that stood alone.
	Holder json.RawMessage
	Tools  []catalog.Tool
	// Faults are the parts that could not be read, each a [*textfile.Error]. The rest of the file still is.
	Faults []error

	Texts []catalog.Text
	// TextsRead are the kinds that the part lists whole.
	TextsRead []catalog.TextKind
	// TextFaults are the texts that could not be read. They cast no doubt on the tools.
	TextFaults []error

	onlyTexts bool
	code      jsontext.Value // the holder's member of that name, if it is a list
}

// Items reads r one top-level value at a time. The error, which comes last,
// is one that ends the reading: a failure of r, or a value past the size limit.
func Items(r io.Reader) iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		for v, err := range textfile.Values(r) {
			if err != nil {
				yield(Item{}, err)
				return
			}
			if v.Fault != nil {
				if !yield(Item{Line: v.Line, Faults: []error{v.Fault}}, nil) {
					return
				}
				continue
			}
			for _, part := range elements(span{v, 0, len(v.JSON)}) {
				if !yield(readItem(part), nil) {
					return
				}
			}
		}
	}
}

// Read returns every tool in r that can be read. The error joins all that
// could not, each fault starting with name; a text with no tools at all is one.
func Read(r io.Reader, name string) ([]catalog.Tool, error) {
	s, err := read(r, name, false)
	return s.Tools, err
}

// ReadAll is [Read] for both tools and texts. Only those fields of the snapshot are set.
func ReadAll(r io.Reader, name string) (catalog.Snapshot, error) {
	s, err := ReadLists(r, name)
	return s.Snapshot, err
}

// ReadWithCode is [Read] that also takes what "toolward extract --json" says of the tools' code. Only those two fields of the snapshot are set.
func ReadWithCode(r io.Reader, name string) (catalog.Snapshot, error) {
	s, err := read(r, name, false)
	for _, list := range s.code {
		var code []catalog.Code
		if json.Unmarshal(list, &code) == nil { // another program's "code" says nothing of handlers
			s.Code = append(s.Code, code...)
		}
	}
	return s.Snapshot, err
}

// Lists is what a file holds, with its tools also grouped by the item that they stood in.
type Lists struct {
	catalog.Snapshot
	ByItem [][]catalog.Tool

	code []jsontext.Value
}

// ReadLists is [ReadAll] for a file that may hold several servers.
func ReadLists(r io.Reader, name string) (Lists, error) { return read(r, name, true) }

func read(r io.Reader, name string, withTexts bool) (s Lists, _ error) {
	var faults []error
	empty := true
	for item, err := range Items(r) {
		empty = empty && item.onlyTexts && !withTexts
		s.Tools, s.ByItem = append(s.Tools, item.Tools...), append(s.ByItem, item.Tools)
		if item.code != nil {
			s.code = append(s.code, item.code.Clone())
		}
		if withTexts {
			s.Texts, item.Faults = append(s.Texts, item.Texts...), append(item.Faults, item.TextFaults...)
		}
		for _, fault := range append(item.Faults, err) {
			if fault != nil {
				faults = append(faults, fmt.Errorf("%s: %w", name, fault))
			}
		}
	}
	if empty {
		return s, fmt.Errorf("%s: there are no tool definitions in it", name)
	}
	if extra := len(faults) - maxFaults; extra > 0 {
		faults = append(faults[:maxFaults], fmt.Errorf("%s: and %s", name, plain.Count(extra, "more fault")))
	}
	return s, errors.Join(faults...)
}

const maxFaults = 20

// ReadFile is [Read] on a file.
func ReadFile(path string) ([]catalog.Tool, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return Read(f, path)
}

// A span is a JSON value inside a top-level one.
type span struct {
	top        textfile.Value
	start, end int
}

func (s span) value() jsontext.Value { return s.top.JSON[s.start:s.end] }

func readItem(s span) Item {
	item := Item{Line: s.top.Line}
	fail := func(at span, message string) { item.Faults = append(item.Faults, at.top.ErrorAt(at.start, message)) }
	add := func(at span) {
		if tool, err := catalog.ParseTool(withMCPKeys(at)); err != nil {
			fail(at, err.Error())
		} else {
			item.Tools = append(item.Tools, tool)
		}
	}
	keys, err := members(s)
	if result, ok := keys["result"]; ok && !has(keys, "name") {
		s = result
		keys, err = members(s)
	}
	switch list, isHolder := keys["tools"]; {
	case err != nil:
		fail(s, err.Error())
	case has(keys, "error") && !has(keys, "name"):
		fail(s, "this is an error reply, not a list of tools: "+plain.Clip(string(keys["error"].value()), 200))
	case !isHolder && !has(keys, "name"):
		item.onlyTexts = item.readTexts(keys)
		if !item.onlyTexts {
			fail(s, `want a tool, which has a "name", or an object with "tools"`)
		}
	case has(keys, "inputSchema"), !isHolder && !has(keys, "packages") && !has(keys, "remotes") && !has(keys, "repository"):
		add(s)
	case !isHolder || list.value().Kind() == 'n':
		item.Holder = json.RawMessage(s.value())
		item.readTexts(keys)
	case list.value().Kind() != '[':
		fail(list, `"tools" must be an array`)
	default:
		item.Holder = json.RawMessage(s.value())
		item.readTexts(keys)
		if code, ok := keys["code"]; ok && code.value().Kind() == '[' {
			item.code = code.value()
		}
		for _, tool := range elements(list) {
			add(tool)
		}
	}
	return item
}

// withMCPKeys gives a schema the key that MCP uses, where an SDK dumped it under its own field name.
func withMCPKeys(s span) []byte {
	keys, err := members(s)
	if err != nil || has(keys, "inputSchema") || !has(keys, "input_schema") {
		return s.value()
	}
	return rawjson.Set(rawjson.Without(s.value(), "input_schema"), "inputSchema", keys["input_schema"].value())
}

func has(keys map[string]span, key string) bool { _, ok := keys[key]; return ok }

func members(s span) (map[string]span, error) {
	if s.value().Kind() != '{' {
		return nil, errors.New("want a JSON object: a tool, a server or a tools/list result")
	}
	keys := map[string]span{}
	parts := children(s)
	for i := 0; i+1 < len(parts); i += 2 {
		key, _ := rawjson.String(parts[i].value())
		if has(keys, key) {
			return nil, fmt.Errorf("the key %q is repeated", key)
		}
		keys[key] = parts[i+1]
	}
	return keys, nil
}

// elements returns an array's elements, or any other value alone.
func elements(s span) []span {
	if s.value().Kind() != '[' {
		return []span{s}
	}
	return children(s)
}

// children returns the values directly inside an array or object, keys included.
func children(s span) (parts []span) {
	for start, end := range rawjson.Children(s.value()) {
		parts = append(parts, span{s.top, s.start + start, s.start + end})
	}
	return parts
}
