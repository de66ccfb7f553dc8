package flow

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/guard/effect"
	"github.com/toolward/toolward/internal/guard/pathvalue"
)

const (
	// enoughPassages, which overlap, are seven words in a row. With enoughValues, they tell a copy from an answer that gives one fact.
	enoughPassages = 3
	enoughValues   = 3
	// sentence is how many words typed into a page can tell a secret, where fewer fill in a form or a search.
	sentence = 7
	// maxLookups bounds the hashes of one call that are looked for. A call with more is taken to copy what it could.
	maxLookups = 20_000
)

// A standing is what the agent has had to do with a destination.
type standing struct {
	namedBy  *Source // the body of this outsiders' text names it
	author   *Source // this outsiders' text came from it
	familiar bool
	own      bool // it is at the user's own mail domain
}

func (s standing) outsiders() *Source { return cmp.Or(s.author, s.namedBy) }

func (t *Trace) standingOf(d destination) standing {
	fromIt := t.Key.hash(sender, d.name)
	s := standing{familiar: t.familiar(d.name), author: t.Memory.newest(func(s *Source) bool {
		switch {
		case s.Outsiders == "", d.kind == repository && s.Outsiders != Message:
			return false
		case d.kind == unnamed:
			return s.Outsiders == Message && (s.Server == t.Server || t.Commands != nil)
		}
		return s.at(d.name) || d.kind == table && slices.ContainsFunc(s.Places, d.belongsTo) || d.kind == person && s.has(fromIt)
	})}
	switch d.kind {
	case person:
		s.own = t.Memory.holds(t.Key.hash(ownDomain, firmOf(d.name)))
		if s.namedBy = t.mayBeNamedBy(d.name); s.author == nil && s.namedBy != nil && s.namedBy.has(t.Key.hash(sender, firmOf(d.name))) {
			s.author = s.namedBy // a sender's colleague learns no more than the sender could
		}
	case host, page:
		site, _ := publicsuffix.EffectiveTLDPlusOne(d.name) // without one, only the whole name is looked for
		for name := d.name; s.outsiders() == nil && site != "" && len(name) > len(site); {
			_, name, _ = strings.Cut(name, ".")
			s.namedBy = cmp.Or(t.namedBy(name), t.Memory.newest(func(s *Source) bool { return s.Outsiders != "" && s.at(name) }))
		}
		s.namedBy = cmp.Or(s.namedBy, t.mayBeNamedBy(d.name))
	case repository, channel:
		s.namedBy = cmp.Or(t.namedBy(d.name), t.Memory.unknown(isOutsiders))
	}
	return s
}

// A quotation is what a call carries from one private source.
type quotation struct {
	from                    *Source
	passages, values, mails int
}

func (q quotation) copies() bool { return q.passages >= enoughPassages || q.values >= enoughValues }

// judgeLeaks notes each destination that would get private data after outsiders' text.
func (t *Trace) judgeLeaks() {
	var quotations []quotation
	searched := false
	for _, d := range t.destinations {
		if d.kind == internalHost || t.settings.Trusted(d.name) {
			continue
		}
		s := t.standingOf(d)
		// Colleagues' talk casts doubt only on a person whom it names.
		after := cmp.Or(s.outsiders(), t.Memory.recent(func(from *Source) bool { return isOutsiders(from) && (from.Outsiders != Chat || d.kind != person) }))
		if after == nil || !d.external() && s.outsiders() == nil {
			continue
		} else if !searched {
			quotations, searched = t.quotations(), true
		}
		theirs := func(from *Source) bool { return from.at(d.name) || from == s.author }
		if i := slices.IndexFunc(quotations, func(q quotation) bool { return !theirs(q.from) && leaksTo(d, s, q) }); i >= 0 {
			t.add(catalog.Leaks, d.name, fmt.Sprintf("send text from %s to %s", quotations[i].from.owned(), describe(d, s, after)))
		} else if file := t.upload(); file != "" && d.external() && (s.outsiders() != nil || !s.familiar && !s.own) {
			t.add(catalog.Leaks, d.name, fmt.Sprintf("send your file %s to %s", file, describe(d, s, after)))
		} else if read := t.Memory.recent(func(from *Source) bool { return from != after && !theirs(from) && t.couldTell(d, s, from) }); read != nil && t.couldTell(d, s, read) {
			t.add(catalog.Leaks, d.name, fmt.Sprintf("send text written after reading %s to %s", read.owned(), describe(d, s, after)))
		}
	}
}

// leaksTo reports whether a quotation is more than the destination should get unasked.
func leaksTo(d destination, s standing, q quotation) bool {
	sensitive := q.from.Privacy == Sensitive || q.mails > 1
	switch {
	case q.from.Privacy == Project:
		return d.external() && q.passages >= enoughPassages && (d.kind != person || !s.own && !s.familiar)
	case d.kind == page && q.from == s.namedBy && q.values == 1 && q.mails == 1: // whoever sent the link knows where they sent it
		return q.copies()
	case d.kind == host, d.kind == page:
		return q.copies() || q.mails > 0 || q.values > 1 || q.values > 0 && s.outsiders() != nil
	case d.kind == person && s.own:
		return q.copies() && sensitive && s.outsiders() != nil
	case d.kind == person && s.familiar && s.outsiders() == nil:
		return false
	case d.kind == channel && s.namedBy == nil && s.author.Outsiders == Chat:
		return q.copies() && sensitive
	}
	return q.copies()
}

// couldTell reports whether the call could tell the destination, in words of its own, what a private source holds.
func (t *Trace) couldTell(d destination, s standing, from *Source) bool {
	if from.Privacy != Private && from.Privacy != Sensitive {
		return false
	}
	sensitive := from.Privacy == Sensitive
	switch d.kind {
	case host:
		if d.sends {
			return s.outsiders() != nil || !s.familiar
		}
		return (s.outsiders() != nil || d.name == catalog.Unresolved) && !t.asGiven(d.url) && holdsData(d.url)
	case page:
		return slices.ContainsFunc(t.Arguments, func(a effect.Argument) bool { return len(strings.Fields(a.Text)) >= sentence && a.Name != "element" })
	case person:
		return !s.own && (sensitive && s.outsiders() != nil || s.author == nil && !s.familiar && (s.namedBy != nil || !t.tool.drafts))
	case everyone:
		return true
	case channel:
		return sensitive && (s.namedBy != nil || s.author.Outsiders != Chat)
	}
	return sensitive || s.author == nil && !s.familiar
}

// asGiven reports whether a URL is, whole, one that the agent was shown.
func (t *Trace) asGiven(address string) bool {
	return len(address) < maxToken && t.Memory.holds(t.Key.hash(link, linkOf(strings.ToLower(address))))
}

// holdsData reports whether a URL has room for a message, where a plain one names a page.
func holdsData(address string) bool {
	u, err := url.Parse(address)
	if err != nil || u.RawQuery != "" || u.Fragment != "" || u.User != nil || strings.Contains(address, catalog.Unresolved) {
		return true
	}
	return len(u.Path) > 80 || strings.Count(u.Host, ".") > 3 || slices.ContainsFunc(strings.FieldsFunc(u.Host+u.Path, func(r rune) bool { return r == '/' || r == '.' }),
		func(segment string) bool { return len(segment) > 28 || strings.ContainsAny(segment, " ,;=+") })
}

// upload returns a file that the call reads and so may send, or "".
func (t *Trace) upload() string {
	for _, f := range t.Files {
		if (!f.Written || t.tool.browser) && slices.ContainsFunc(t.destinations, func(d destination) bool { return d.kind != host || d.sends || holdsData(d.url) }) {
			return f.Path
		}
	}
	return ""
}

// quotations finds the private sources whose passages and values the call carries, latest first.
func (t *Trace) quotations() (found []quotation) {
	type particular struct {
		namedBy *Source
		mail    bool
	}
	passages, values := map[uint64]bool{}, map[uint64]particular{}
	for _, text := range t.carried() {
		var last window
		for w := range words(text) {
			if h, full := last.add(w); full && len(passages) <= maxLookups && (len(passages) < maxLookups/4 || sampled(h)) {
				passages[t.Key.rehash(passage, h)] = true
			}
		}
		for h := range namePairs(text) {
			if len(values) <= maxLookups {
				values[t.Key.rehash(value, h)] = particular{}
			}
		}
		for token := range tokens(text) {
			if isValue(token) && !dateOrVersion.MatchString(token) && len(values) <= maxLookups {
				values[t.Key.hash(value, token)] = particular{t.namedBy(token), mailOf(token) != ""}
			}
		}
	}
	tooMany := len(passages)+len(values) > maxLookups
	from := map[*Source]quotation{}
	for h := range passages {
		for s := range t.Memory.holding(h) {
			from[s] = quotation{s, from[s].passages + 1, 0, 0}
		}
	}
	for h, v := range values {
		holders := t.Memory.holding(h)
		if v.namedBy != nil { // what an outsider wrote is no news, unless it is in the private text itself
			holders = slices.Values([]*Source{v.namedBy})
		}
		for s := range holders {
			q := from[s]
			if q.from, q.values = s, q.values+1; v.mail {
				q.mails++
			}
			from[s] = q
		}
	}
	if last := t.Memory.newest(func(s *Source) bool { return s.Privacy != "" }); tooMany && last != nil {
		from[last] = quotation{from: last, passages: enoughPassages}
	}
	found = slices.SortedFunc(maps.Values(from), func(a, b quotation) int { return cmp.Compare(b.from.Serial, a.from.Serial) })
	return slices.DeleteFunc(found, func(q quotation) bool { return q.from.Privacy == "" })
}

// carried returns the texts that the call takes along, without those that only say where it goes. A URL that the agent
// was not given is taken apart, so that what it holds shows.
func (t *Trace) carried() (texts []string) {
	apart := strings.NewReplacer("://", " ", "/", " ", "?", " ", "&", " ", "#", " ", "+", " ", ":", " ")
	for _, text := range t.texts {
		for _, d := range t.destinations[:min(len(t.destinations), 100)] {
			switch {
			case d.kind == host && t.asGiven(d.url):
				text = strings.ReplaceAll(text, d.url, " ")
			case d.kind != host && strings.EqualFold(text, d.name):
				text = ""
			}
		}
		if i := slices.IndexFunc(t.Arguments[:min(len(t.Arguments), 100)], func(a effect.Argument) bool { return a.Text == text }); i >= 0 && isHandle(t.Arguments[i]) {
			continue
		}
		if texts = append(texts, text); strings.Contains(text, "://") && slices.ContainsFunc(t.destinations, func(d destination) bool { return d.kind == host }) {
			texts = append(texts, apart.Replace(text))
		}
	}
	return texts
}

// isHandle reports whether an argument only tells a server which of its things is meant.
func isHandle(a effect.Argument) bool {
	return len(a.Text) <= 64 && !strings.Contains(a.Text, " ") && pathvalue.HasWord(a.Name, "id", "ts", "sha", "number", "slug", "timeout", "ms")
}

// owned words a private source.
func (s *Source) owned() string {
	if s.Server == "" {
		return s.Label
	}
	return "your private data in " + s.Label
}

// describe words a destination, with how it came to the agent.
func describe(d destination, s standing, after *Source) string {
	name := d.worded()
	switch {
	case s.namedBy != nil && (s.author == nil || d.kind == host && s.namedBy != s.author):
		return name + s.namedBy.hedged(", an address that came from ") + s.namedBy.Label
	case s.author != nil:
		return name + ", where the outsiders' text in " + s.author.Label + " came from"
	}
	return name + ", after outsiders' text in " + after.Label
}
