package gateway

import (
	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/text/rawjson"
	"github.com/toolward/toolward/policy"
)

// A FileGuard says why a request with these arguments must not be sent, or "" if it may.
// The tool is nil for a resource or a prompt, which only read.
type FileGuard interface {
	Objection(tool *catalog.Entry, arguments policy.Arguments) string
}

// touchesOwnFiles denies a request that names Toolward's own files, even in observe mode, and reports whether it did.
func (c *call) touchesOwnFiles(arguments policy.Arguments) bool {
	if c.upstream.OwnFiles == nil {
		return false
	}
	var tool *catalog.Entry
	if len(c.listed) == 1 {
		tool = &catalog.Entry{Assessment: c.listed[0].Assessment(), Tool: c.listed[0].Tool()}
	} else if c.treatment == byTool {
		tool = &catalog.Entry{Assessment: catalog.Assessment{Name: c.name, Category: catalog.Other}}
	}
	why := c.upstream.OwnFiles.Objection(tool, arguments)
	if err := arguments.Err(); err != nil && (c.Observe || c.treatment != byTool) { // otherwise the policy denies it
		why = "the arguments cannot be read, so the files that they name are not known."
	}
	if why != "" {
		c.overrule(audit.Denial(audit.RuleOwnFiles, why))
	}
	return why != ""
}

// readArguments returns a prompt's arguments, or a resource's URI in the form of an argument.
func (c *call) readArguments() policy.Arguments {
	if c.treatment == byPrompt {
		return policy.ParseArguments(c.arguments)
	}
	return policy.ParseArguments(rawjson.Set(nil, "uri", rawjson.Quote(c.name)))
}
