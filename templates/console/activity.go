package console

import (
	"bytes"
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strconv"

	"github.com/toolward/toolward/internal/text/plain"
	"github.com/toolward/toolward/templates"
)

// ApprovalsPerPage is the length of a full page of the inbox.
const ApprovalsPerPage = 100

// here is the query of this page, which is empty for the first.
func (q Queue) here() string {
	if q.Offset == 0 {
		return ""
	}
	return "?offset=" + strconv.Itoa(q.Offset)
}

func (q Queue) neighbours() (previous, next string) {
	if q.Offset > 0 {
		previous = "?offset=" + strconv.Itoa(max(q.Offset-ApprovalsPerPage, 0))
	}
	if q.Next > 0 {
		next = "?offset=" + strconv.Itoa(q.Next)
	}
	return previous, next
}

func (t Traffic) periods() (links []templates.Link) {
	for _, period := range []string{"hour", "day", "week", "month"} {
		links = append(links, templates.Link{Label: "Last " + period, Href: "?period=" + period, Current: period == t.Period})
	}
	return links
}

// columns charts all calls, or only those that the policy was against.
func (t Traffic) columns(withAllowed bool) (columns []templates.Column) {
	for _, s := range t.Steps {
		parts := []templates.Datum{{Label: "denied", Value: s.Denied, Tone: templates.Danger}, {Label: "would be denied", Value: s.Observed, Tone: templates.Caution}}
		if withAllowed {
			parts = append([]templates.Datum{{Label: "allowed", Value: s.Allowed, Tone: templates.Good}}, parts...)
		}
		columns = append(columns, templates.Column{Label: s.Start.Format("2 Jan 15:04"), Parts: parts})
	}
	return columns
}

func (t Traffic) bars(f Frame) (bars []templates.Datum) {
	for _, use := range t.Tools {
		query := url.Values{"server": {use.Server}, "tool": {use.Tool}}
		bars = append(bars, templates.Datum{Label: use.Tool + " on " + use.Server, Value: use.Sum(), Tone: templates.Info, Href: f.org("/log?" + query.Encode())})
	}
	return bars
}

func (q Quota) tone() templates.Tone {
	switch {
	case q.Share >= 1:
		return templates.Danger
	case q.Share >= 0.8:
		return templates.Caution
	}
	return templates.Info
}

// query returns the log's filter, starting before an id unless that is 0.
func (c Calls) query(before int64) string {
	query := url.Values{}
	maps.Copy(query, c.Query)
	if query.Del("before"); before > 0 {
		query.Set("before", strconv.FormatInt(before, 10))
	}
	return "?" + query.Encode()
}

func (c Calls) field(name, label, kind string) templates.Field {
	return templates.Field{Name: name, Label: label, Type: kind, Value: c.Query.Get(name)}
}

// maxChoices bounds each of the log's filters. A caller can put any number of tool names in the log.
const maxChoices = 1000

// choices offers names for a filter, always with the one that is chosen.
func (c Calls) choices(field string, names []string) []templates.Option {
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	names = names[:min(len(names), maxChoices)]
	if chosen := c.Query.Get(field); !slices.Contains(names, chosen) {
		names = append(names, chosen)
	}
	all := options("", "Any")
	for _, name := range names {
		if name != "" {
			all = append(all, templates.Option{Value: name, Label: plain.Line(plain.Clip(name, 100))})
		}
	}
	return all
}

var periodOptions = options("", "Any time", "hour", "Last hour", "day", "Last 24 hours", "week", "Last 7 days", "month", "Last 30 days")

// indented lays JSON out, and changes none of its values. What is deep enough to swell stays as it is.
func indented(raw []byte) string {
	var text bytes.Buffer
	if len(raw) == 0 {
		return "{}"
	} else if bytes.Count(raw, []byte("["))+bytes.Count(raw, []byte("{")) > 1000 || json.Indent(&text, raw, "", "  ") != nil {
		return string(raw)
	}
	return text.String()
}
