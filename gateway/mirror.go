package gateway

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/toolward/toolward/internal/mcp/jsonrpc"
	"github.com/toolward/toolward/internal/mcp/transport"
	"github.com/toolward/toolward/internal/text/rawjson"
)

// In the modern revision, HTTP headers repeat parts of the body. Decisions rest on the body,
// so a header that disagrees with it is refused: something further on might believe the header.

// checkHeaders compares a modern request's standard headers with its body.
func checkHeaders(h http.Header, a *arrival) error {
	name, _ := transport.DecodeHeader(h.Get(transport.HeaderName))
	switch {
	case a.params.era == transport.LegacyEra || !rawjson.IsObject(rawjson.Get(a.params.meta, transport.MetaCapabilities)):
		return jsonrpc.Errorf(jsonrpc.CodeInvalidParams, "invalid params: _meta needs %s and %s", transport.MetaVersion, transport.MetaCapabilities)
	case h.Get(transport.HeaderVersion) != a.params.revision:
		return mismatch(transport.HeaderVersion)
	case h.Get(transport.HeaderMethod) != a.Method:
		return mismatch(transport.HeaderMethod)
	case transport.NameKey(a.Method) != "" && (name != a.params.name || h[transport.HeaderName] == nil):
		return mismatch(transport.HeaderName)
	}
	return nil
}

func mismatch(header string) *jsonrpc.Error {
	return jsonrpc.Errorf(jsonrpc.CodeHeaderMismatch, "the %s header is missing or does not match the body", header)
}

// passedHeaders are the only headers of a client's that go upstream. Its credentials are never among them.
func (from origin) passedHeaders() (passed http.Header) {
	h := from.header
	if from.front != httpSessionless {
		return nil
	}
	passed = http.Header{}
	modern := h.Get(transport.HeaderVersion) >= transport.Modern
	for name, values := range h {
		if name == transport.HeaderVersion || modern && strings.HasPrefix(name, transport.HeaderParamPrefix) {
			passed[name] = values
		}
	}
	return passed
}

// lacksMirrors reports whether a request comes without the headers that an HTTP server needs.
func (from origin) lacksMirrors() bool { return from.front == overStdio || from.front == routed }

func withoutMirrors(h http.Header) http.Header {
	if version := h[transport.HeaderVersion]; version != nil {
		return http.Header{transport.HeaderVersion: version}
	}
	return nil
}

// A mirror is an argument that a tool's schema wants repeated in a header.
type mirror struct {
	header string
	path   []string
}

const maxMirrorDepth = 32

func findMirrors(schema []byte) (found []mirror, err error) {
	var walk func(schema []byte, path []string)
	walk = func(schema []byte, path []string) {
		for name, property := range rawjson.Members(rawjson.Get(schema, "properties")) {
			at := append(slices.Clone(path), name)
			if annotation := rawjson.Get(property, "x-mcp-header"); annotation != nil {
				m, flaw := newMirror(annotation, property, at, found)
				found, err = append(found, m), errors.Join(err, flaw)
			}
			if len(at) < maxMirrorDepth {
				walk(property, at)
			}
		}
	}
	if walk(schema, nil); err != nil {
		return nil, err
	}
	return found, nil
}

func newMirror(annotation, property []byte, path []string, earlier []mirror) (mirror, error) {
	name, _ := rawjson.String(annotation)
	kind, _ := rawjson.String(rawjson.Get(property, "type"))
	m := mirror{http.CanonicalHeaderKey(transport.HeaderParamPrefix + name), path}
	if !httpguts.ValidHeaderFieldName(name) || kind != "string" && kind != "integer" && kind != "boolean" ||
		slices.ContainsFunc(earlier, func(other mirror) bool { return other.header == m.header }) {
		return m, fmt.Errorf("invalid x-mcp-header on %q", strings.Join(path, "."))
	}
	return m, nil
}

// mirror makes the Mcp-Param headers of a modern call that came over stdio, and checks those of one that
// came over HTTP. If the list was refused for the call's version or capabilities, so is the call.
func (c *call) mirror() *jsonrpc.Error {
	if c.era == transport.LegacyEra {
		return nil
	}
	if e, ok := errors.AsType[*jsonrpc.Error](c.listErr); ok && (e.Code == jsonrpc.CodeUnsupportedVersion || e.Code == jsonrpc.CodeMissingCapability) {
		return e
	}
	made := http.Header{}
	for _, def := range c.listed {
		for _, m := range def.mirrors {
			value := rawjson.Get(c.arguments, m.path...)
			if !c.lacksMirrors() && !agrees(c.header[m.header], value) {
				return mismatch(m.header)
			} else if !rawjson.IsNull(value) {
				made.Set(m.header, transport.EncodeHeader(headerText(value)))
			}
		}
	}
	if c.lacksMirrors() {
		c.mirrors = made
	}
	return nil
}

func agrees(header []string, value []byte) bool {
	if rawjson.IsNull(value) || len(header) != 1 {
		return rawjson.IsNull(value) && len(header) == 0
	}
	text, ok := transport.DecodeHeader(header[0])
	return ok && (text == headerText(value) || text == string(value) && value[0] != '"')
}

func headerText(value []byte) string {
	if text, ok := rawjson.String(value); ok {
		return text
	}
	return string(jsonrpc.ID(value).Key()) // 4.0 travels as 4
}
