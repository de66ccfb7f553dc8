package catalog

import (
	"encoding/json"
	"time"
)

// A Server is the listings of one server, merged.
type Server struct {
	ID       string   `json:"id"`
	Aliases  []string `json:"aliases,omitempty"` // the ids of the other listings
	Version  string   `json:"version,omitempty"`
	Versions []string `json:"versions,omitempty"` // newest first

	Facts

	Identity Identity `json:"identity"`
	Sources  []Source `json:"sources"`
	// Failures say why the latest attempts to get the tools fell short.
	Failures []string `json:"failures,omitempty"`
}

// Identity is how far a server is known to be what it says it is.
type Identity struct {
	Verified bool           `json:"verified"`
	Evidence []IdentityNote `json:"evidence,omitempty"`
	Warnings []IdentityNote `json:"warnings,omitempty"`
	// Via is set if this, and the server's other facts, are the word of another Toolward. See [Sighting.Via].
	Via []string `json:"via,omitempty"`
}

// An IdentityNote is one reason to trust or doubt a server's identity.
type IdentityNote struct {
	Kind   string `json:"kind"`
	Detail string `json:"detail"`
	Source Source `json:"source"`
}

// A Grade runs from "A" to "F". A server whose tools are unknown has none, which is null in JSON.
type Grade string

// MarshalJSON writes the lack of a grade as null.
func (g Grade) MarshalJSON() ([]byte, error) {
	if g == "" {
		return []byte("null"), nil
	}
	return json.Marshal(string(g))
}

// A Grading is a grade with the arithmetic behind it.
type Grading struct {
	Grade Grade `json:"grade"`
	// Score runs from 100 down to 0. It means nothing without a grade.
	Score   int           `json:"score,omitempty"`
	Factors []GradeFactor `json:"grade_factors,omitempty"`
}

// A GradeFactor is one term of a score.
type GradeFactor struct {
	ID      string   `json:"id"`
	Penalty int      `json:"penalty"`
	Reason  string   `json:"reason"`
	Tools   []string `json:"tools,omitempty"` // names of a few tools that cause it
}

// An Entry is one of a server's tools, assessed.
type Entry struct {
	Slug string `json:"slug"`
	Assessment
	Tool Tool `json:"definition"`
	// Code is nil unless the source of this version was read. The assessment includes what it shows.
	Code *CodeReview `json:"code,omitempty"`
}

// A Summary is a record without its tools and texts.
type Summary struct {
	Slug string `json:"slug"`
	Server
	Grading

	// Observed says how the tools were obtained. If it is nil they are unknown, and Unknown says why.
	Observed *Sighting `json:"observed"`
	Unknown  string    `json:"tools_unknown,omitempty"`

	ToolCount  int              `json:"tool_count"`
	Categories map[Category]int `json:"categories"`
	Risk       Risk             `json:"risk"` // of its riskiest tool or hostile text; unknown if the tools are
	Updated    time.Time        `json:"updated"`
}

// Mirrored reports whether its facts or its tools are the word of another Toolward.
func (s Summary) Mirrored() bool {
	return len(s.Identity.Via) > 0 || s.Observed != nil && len(s.Observed.Via) > 0
}

// A Record is all that the catalog currently holds about a server.
type Record struct {
	Summary
	Tools []Entry     `json:"tools"`
	Texts []TextEntry `json:"texts,omitempty"`
}
