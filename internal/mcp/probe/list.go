package probe

import (
	"context"
	"fmt"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/mcp/jsonrpc"
	"github.com/toolward/toolward/internal/mcp/transport"
	"github.com/toolward/toolward/internal/text/plain"
)

const (
	maxNotes = 20

	maxTexts     = 1000 // prompts, resources or resource templates
	maxTextsSize = 4 << 20
)

// list returns the items on every page. With an error it returns those so far.
func (s *session) list(ctx context.Context, l transport.List) ([][]byte, error) {
	era := transport.LegacyEra
	if s.modern {
		era = transport.ModernEra
	}
	return l.Read(era, []byte("{}"), func(params []byte) ([]byte, error) { return s.call(ctx, l.Method, params) })
}

// tools asks even a server that declares none, since some forget to.
func (s *session) tools(ctx context.Context) (*catalog.Snapshot, error) {
	items, err := s.list(ctx, transport.ToolList)
	if len(items) == 0 && codeOf(err) == jsonrpc.CodeMethodNotFound && !s.declares("tools") {
		err = nil
	}
	tools, notes := parseTools(items)
	if len(tools) == 0 && err != nil {
		return nil, err
	} else if len(tools) == 0 && len(notes) > 0 {
		return nil, fmt.Errorf("tools/list: no definition could be read: %s", notes[0])
	}
	if len(notes) > maxNotes {
		notes = append(notes[:maxNotes], fmt.Sprintf("and %s more", plain.Number(len(notes)-maxNotes)))
	}
	if err != nil {
		err = fmt.Errorf("the list broke off after %s: %w", plain.Count(len(tools), "tool"), err)
		notes = append(notes, err.Error())
	}
	return &catalog.Snapshot{Sighting: catalog.Sighting{Complete: len(notes) == 0, Notes: notes}, Tools: tools}, err
}

// parseTools drops exact repeats, since pages may overlap, and notes all else that it leaves out.
func parseTools(items [][]byte) (tools []catalog.Tool, notes []string) {
	digests := map[string]catalog.Digest{}
	for i, item := range items {
		tool, err := catalog.ParseTool(item)
		earlier, repeated := digests[tool.Name]
		switch {
		case err != nil:
			notes = append(notes, fmt.Sprintf("entry %d was left out: %s", i+1, plain.Clip(plain.Line(err.Error()), 200)))
		case !repeated:
			tools, digests[tool.Name] = append(tools, tool), tool.Digest
		case earlier != tool.Digest:
			notes = append(notes, fmt.Sprintf("%q is defined in two ways; the first was kept", plain.Clip(tool.Name, 200)))
		}
	}
	return tools, notes
}
