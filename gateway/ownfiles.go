package gateway

import (
	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/mcp/jsonrpc"
	"github.com/toolward/toolward/policy"
)

// A FileGuard says why a request with these arguments must not be sent, or "" if it may.
// The tool is nil for a resource or a prompt, which only read.
type FileGuard interface {
	Objection(tool *catalog.Entry, arguments policy.Arguments) string
}

// touchesOwnFiles denies a request that names Toolward's own files, even in observe mode, and reports whether it did.
func (s *session) touchesOwnFiles(c *call, arguments policy.Arguments, listed []*definition) bool {
	if s.g.config.OwnFiles == nil {
		return false
	}
	var tool *catalog.Entry
	if len(listed) == 1 {
		tool = listed[0].assessed()
	} else if c.treatment == byTool {
		tool = &catalog.Entry{Assessment: catalog.Assessment{Name: c.name, Category: catalog.Other}}
	}
	why := s.g.config.OwnFiles.Objection(tool, arguments)
	if err := arguments.Err(); err != nil && (c.Observe || c.treatment != byTool) { // otherwise the policy denies it
		why = "the arguments cannot be read, so the files that they name are not known."
	}
	if why != "" {
		s.overrule(c, audit.Denial(audit.RuleOwnFiles, why))
	}
	return why != ""
}

// readsOwnFiles is touchesOwnFiles for a request for a resource or a prompt.
func (s *session) readsOwnFiles(c *call) {
	arguments := c.arguments
	if c.treatment != byPrompt {
		arguments = jsonrpc.Set(nil, "uri", jsonrpc.Quote(c.name))
	}
	s.touchesOwnFiles(c, policy.ParseArguments(arguments), nil)
}
