// Package codecheck sets what a tool's handler does against what its definition says. It does no I/O, and is not API.
//
// Its findings are published, so each says only what was seen. What is ordinary for a server, such as a cache, a log,
// a temporary file or a call to its own API, gives none.
package codecheck

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
)

const (
	maxEvidence = 3   // places that one finding quotes
	maxEffects  = 200 // of one tool; only a mirror could send more
	maxRequests = 200 // of a server's other requests, that one is compared with
)

// Review returns a review for each of a server's tools, or nil for one whose code is not among that given.
// The entries are assessed by their definitions alone.
func Review(entries []catalog.Entry, code []catalog.Code, version string) []*catalog.CodeReview {
	reviews := make([]*catalog.CodeReview, len(entries))
	if len(code) == 0 {
		return reviews
	}
	byName := make(map[string]catalog.Code, len(code))
	for _, c := range code {
		byName[c.Tool] = c
	}
	s := newServer(entries, code)
	for i, e := range entries {
		if c, ok := byName[e.Tool.Name]; ok {
			c.Complete, c.Effects = c.Complete && len(c.Effects) <= maxEffects, append([]catalog.CodeEffect{}, c.Effects[:min(len(c.Effects), maxEffects)]...)
			r := review{server: s, entry: e, admitted: map[catalog.Category]bool{}, CodeReview: catalog.CodeReview{Code: c, Findings: []catalog.CodeFinding{}, Version: version}}
			for _, effect := range weightiestFirst(c.Effects) {
				r.checkChange(effect)
				r.checkArguments(effect)
				r.checkRequest(effect)
			}
			slices.SortStableFunc(r.Findings, func(a, b catalog.CodeFinding) int { return b.Severity.Rank() - a.Severity.Rank() })
			reviews[i] = &r.CodeReview
		}
	}
	return reviews
}

// weightiestFirst orders effects so that a finding quotes the deletion of a path rather than its reading.
func weightiestFirst(effects []catalog.CodeEffect) []catalog.CodeEffect {
	kinds := catalog.CodeKinds()
	return slices.SortedStableFunc(slices.Values(effects), func(a, b catalog.CodeEffect) int { return slices.Index(kinds, a.Kind) - slices.Index(kinds, b.Kind) })
}

// Apply gives entries, which are assessed by their definitions alone, their reviews and what follows from those. It returns entries.
func Apply(entries []catalog.Entry, code []catalog.Code, version string) []catalog.Entry {
	for i, review := range Review(entries, code, version) {
		entries[i].Code, entries[i].Assessment = review, entries[i].WithCode(review)
	}
	return entries
}

// CodeOf returns what is known of the entries' handlers, and the version that it was read from.
func CodeOf(entries []catalog.Entry) (code []catalog.Code, version string) {
	for _, e := range entries {
		if e.Code != nil {
			code, version = append(code, e.Code.Code), e.Code.Version
		}
	}
	return code, version
}

// A server is what the rest of a server says about each of its tools.
type server struct {
	words    string               // of all its definitions, squeezed
	runsSQL  bool                 // some tool takes whole statements, so a caller gains nothing by slipping one into another
	requests []catalog.CodeEffect // one for each way in which its tools use a fixed host
}

func newServer(entries []catalog.Entry, code []catalog.Code) *server {
	s := &server{}
	var words strings.Builder
	for _, e := range entries {
		words.WriteString(squeeze(e.Tool.Name + " " + e.Tool.Description + " "))
	}
	s.words = words.String()
	seen := map[string]bool{}
	for _, c := range code {
		for _, e := range c.Effects {
			s.runsSQL = s.runsSQL || e.Kind == catalog.CodeSQL && startsWithArgument(e)
			if way := fmt.Sprint(e.Host, e.AnswerIgnored, e.Carries); e.Host != "" && !seen[way] && len(seen) < maxRequests {
				seen[way], s.requests = true, append(s.requests, e)
			}
		}
	}
	return s
}

var separators = strings.NewReplacer("-", "", "_", "", " ", "")

func squeeze(s string) string { return separators.Replace(strings.ToLower(s)) }

// A review is one in the making.
type review struct {
	catalog.CodeReview
	server *server
	entry  catalog.Entry

	admitted map[catalog.Category]bool
}

// find adds a finding, or adds a place to the one of its kind. Only places of the worst severity are kept.
func (r *review) find(id catalog.FindingID, severity catalog.Risk, message string, e catalog.CodeEffect, arguments ...string) {
	found := catalog.CodeFinding{ID: id, Severity: severity, Message: message, Evidence: []catalog.CodePlace{e.CodePlace}, Arguments: slices.Clone(arguments)}
	i := slices.IndexFunc(r.Findings, func(f catalog.CodeFinding) bool { return f.ID == id })
	if i < 0 {
		r.Findings = append(r.Findings, found)
		return
	}
	switch f := &r.Findings[i]; cmp.Compare(severity.Rank(), f.Severity.Rank()) {
	case 1:
		*f = found
	case 0:
		f.Arguments = union(f.Arguments, arguments...)
		if len(f.Evidence) < maxEvidence && f.Message == message {
			f.Evidence = union(f.Evidence, e.CodePlace)
		}
	}
}

// raise gives the tool a category, if that is worse than the one it has. Other is not raised to Write, whose risk is lower.
func (r *review) raise(to catalog.Category, reason string) {
	now := r.entry.Category
	if r.Raised != nil {
		now = r.Raised.Category
	}
	if order := catalog.Categories(); slices.Index(order, to) < slices.Index(order, now) && (now != catalog.Other || to != catalog.Write) {
		r.Raised = &catalog.Raise{Category: to, Was: r.entry.Category, Reason: reason}
	}
}

// claimsToRead reports whether the definition says that the tool changes nothing.
func (r *review) claimsToRead() bool {
	hint := r.entry.Tool.Annotations.ReadOnly
	return hint != nil && *hint || r.entry.Category == catalog.Read && hint == nil
}

func union[T comparable](list []T, more ...T) []T {
	for _, v := range more {
		if !slices.Contains(list, v) {
			list = append(list, v)
		}
	}
	return list
}
