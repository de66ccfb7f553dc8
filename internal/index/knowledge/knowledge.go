// Package knowledge says how much the catalog knows of the servers of each source. It does no I/O.
package knowledge

import (
	"fmt"
	"time"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/text/plain"
)

// SourceStats count the servers that one kind of source lists, wherever their tools came from.
type SourceStats struct {
	Source   catalog.SourceKind `json:"source"`
	Listed   int                `json:"listed"`
	Read     int                `json:"read"`     // their tools are known
	Complete int                `json:"complete"` // all of their tools are
	Failed   int                `json:"failed"`   // their tools are unknown, although something tried to read them
	// Reasons say why the others are not complete, the commonest first.
	Reasons   []Reason `json:"reasons"`
	LastCrawl *Crawl   `json:"last_crawl"` // nil if none is recorded
}

// A Reason is a [Shortfall], and how many servers have it.
type Reason struct {
	Reason  string `json:"reason"`
	Servers int    `json:"servers"`
}

func (r Reason) String() string { return plain.Number(r.Servers) + ": " + r.Reason }

// Commonest returns the few reasons that a table has room for.
func (s SourceStats) Commonest() []Reason { return s.Reasons[:min(len(s.Reasons), 3)] }

// A Crawl is the last that read from a source.
type Crawl struct {
	Finished time.Time `json:"finished"`
	// Partial means that a directory was not read to its end. It then gave Listed servers, of Total if it says.
	Partial bool `json:"partial"`
	Listed  int  `json:"listed,omitempty"`
	Total   int  `json:"total,omitempty"`
}

// Shortfall words a partial crawl, as in "read only in part (500 of 19,000 servers)". It is empty for a whole one.
func (c Crawl) Shortfall() string {
	switch {
	case !c.Partial:
		return ""
	case c.Total > 0:
		return fmt.Sprintf("read only in part (%s of %s)", plain.Number(c.Listed), plain.Count(c.Total, "server"))
	case c.Listed > 0:
		return fmt.Sprintf("read only in part (%s so far)", plain.Count(c.Listed, "server"))
	}
	return "could not be read"
}

// Describe gives a crawl's age and any shortfall. c may be nil.
func (c *Crawl) Describe(now time.Time) string {
	if c == nil {
		return "none recorded"
	}
	text := "just now"
	switch age := now.Sub(c.Finished); {
	case age >= 48*time.Hour:
		text = plain.Count(int(age/(24*time.Hour)), "day") + " ago"
	case age >= time.Hour:
		text = plain.Count(int(age/time.Hour), "hour") + " ago"
	case age >= time.Minute:
		text = plain.Count(int(age/time.Minute), "minute") + " ago"
	}
	if c.Partial {
		text += ", " + c.Shortfall()
	}
	return text
}
