package gateway

import (
	"context"
	"crypto/sha256"
	"log/slog"
	"slices"
	"sync"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/mcp/transport"
	"github.com/toolward/toolward/internal/text/plain"
	"github.com/toolward/toolward/policy"
)

// A definition is a listed tool, made ready to judge calls by.
type definition struct {
	*policy.Definition
	name      string
	digest    catalog.Digest
	mirrors   []mirror
	mirrorErr error
	warned    sync.Once
	view      string // the URI of its user interface
}

// warnOnce reports the parts of the tool's schema that arguments are not checked against.
func (d *definition) warnOnce(log *slog.Logger) {
	d.warned.Do(func() {
		for _, warning := range d.Warnings() {
			log.Warn("a tool's schema has a flaw", "tool", plain.Line(clip(d.name)), "flaw", plain.Line(clip(warning)))
		}
	})
}

// definitions lets all sessions share the work of reading a tool and compiling its schema.
type definitions struct {
	mu      sync.Mutex
	byText  map[[sha256.Size]byte]*definition // nil for one that cannot be read
	last    []*definition                     // the latest whole list
	changes chan []catalog.Tool               // holds the latest list that is yet to be reported
}

// define returns the definition in a tool's JSON, or nil if it has no name or is ambiguous.
func (s *server) define(raw []byte) *definition {
	d, key := &s.definitions, sha256.Sum256(raw)
	d.mu.Lock()
	defer d.mu.Unlock()
	def, known := d.byText[key]
	if known {
		return def
	}
	if d.byText == nil || len(d.byText) >= transport.ToolList.MaxItems {
		d.byText = map[[sha256.Size]byte]*definition{}
	}
	if tool, err := catalog.ParseTool(raw); err != nil {
		s.log.Warn("a tool is withheld, because its definition cannot be read", "error", plain.Line(clip(err.Error())))
	} else {
		def = &definition{Definition: policy.NewDefinition(tool), name: tool.Name, digest: tool.Digest, view: viewOf(raw)}
		def.mirrors, def.mirrorErr = findMirrors(tool.InputSchema)
	}
	d.byText[key] = def
	return def
}

// defineAll returns the definitions of the tools that can be read.
func (s *server) defineAll(tools [][]byte) (list []*definition) {
	for _, raw := range tools {
		if def := s.define(raw); def != nil {
			list = append(list, def)
		}
	}
	return list
}

// listed notes a whole list, to be reported if it differs from the last.
func (d *definitions) listed(list []*definition) {
	d.mu.Lock()
	defer d.mu.Unlock()
	same := d.last != nil && slices.EqualFunc(list, d.last, func(a, b *definition) bool { return a.digest == b.digest })
	d.last = append([]*definition{}, list...)
	if same {
		return
	}
	tools := make([]catalog.Tool, len(list))
	for i, def := range list {
		tools[i] = def.Tool()
	}
	select {
	case <-d.changes:
	default:
	}
	d.changes <- tools
}

func (d *definitions) latest() []*definition {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.last
}

func (d *definitions) report(ctx context.Context, to func([]catalog.Tool)) {
	for ctx.Err() == nil || len(d.changes) > 0 {
		select {
		case tools := <-d.changes:
			to(tools)
		case <-ctx.Done():
		}
	}
}
