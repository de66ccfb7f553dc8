// Package classify judges what MCP tools can do, from their definitions alone.
// It is deterministic, and needs no network, key or file.
package classify

import (
	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify/internal/judge"
	"github.com/toolward/toolward/classify/internal/model"
)

// Tool assesses one definition: its category and risk with the reason and evidence
// for them, its flags and signals, and any signs that it is hostile.
// It is safe for concurrent use.
func Tool(t catalog.Tool) catalog.Assessment { return judge.Assess(model.Embedded(), t) }

// Tools assesses the tools of one server, in their order. Each assessment is that of [Tool], except that
// the other tools can settle a doubtful [catalog.Untrusted] by adding the flag.
func Tools(tools []catalog.Tool) []catalog.Assessment {
	return judge.AssessServer(model.Embedded(), tools)
}
