package catalogmcp

import (
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify"
	"github.com/toolward/toolward/internal/text/plain"
)

const (
	maxName = 200 // characters
	maxText = 400

	withheld = "(withheld, because it shows signs of being hostile)"
)

// inert makes others' text one short line with nothing hidden in it.
// What is left is screened as a tool's description would be, since a server's own can be just as hostile.
func inert(text string, limit int) string {
	text = plain.Clip(plain.Line(plain.Clip(text, 4*limit)), limit)
	if strings.Contains(text, " ") && classify.Tool(catalog.Tool{Name: "text", Description: text}).Hostile() {
		return withheld
	}
	return text
}

type serverView struct {
	Grade            string          `json:"grade" jsonschema:"A, the least powerful, to F; or unknown, which does not mean safe"`
	Risk             catalog.Risk    `json:"risk" jsonschema:"that of its riskiest tool, or of hostile instructions, prompts or resources"`
	ToolCount        int             `json:"tool_count"`
	Method           catalog.Method  `json:"method,omitempty" jsonschema:"how its tools were obtained: live, sandbox, static or listed"`
	Complete         bool            `json:"complete" jsonschema:"if false, it may have tools that were not assessed"`
	Verified         bool            `json:"identity_verified"`
	Mirrored         bool            `json:"mirrored,omitempty" jsonschema:"its identity or its tools are the word of another catalog, and were not checked here"`
	IdentityWarnings int             `json:"identity_warnings"`
	Advisories       *int            `json:"advisories,omitempty" jsonschema:"published vulnerabilities and malware reports; absent if they were not checked"`
	Deprecated       bool            `json:"deprecated"`
	Auth             catalog.Posture `json:"auth"`
	Untrusted        serverText      `json:"untrusted"`
}

type serverText struct {
	Page        string   `json:"page" jsonschema:"names this server in later calls"`
	ID          string   `json:"id"`
	Name        string   `json:"name"`
	Version     string   `json:"version,omitempty"`
	Description string   `json:"description,omitempty"`
	Unknown     string   `json:"why_tools_are_unknown,omitempty"`
	Warnings    []string `json:"identity_warnings,omitempty"`
}

func viewServer(s catalog.Summary) serverView {
	v := serverView{
		Grade: "unknown", Risk: s.Risk, ToolCount: s.ToolCount, Auth: s.Auth.Posture, Deprecated: s.Deprecated != "",
		Verified: s.Identity.Verified, Mirrored: s.Mirrored(), IdentityWarnings: len(s.Identity.Warnings),
		Untrusted: serverText{
			Page: pagePath(s.Slug), ID: inert(s.ID, maxName), Name: inert(s.Name, maxName), Version: inert(s.Version, maxName),
			Description: inert(s.Description, maxText), Unknown: inert(s.Unknown, maxText),
		},
	}
	if s.Grade != "" {
		v.Grade = string(s.Grade)
	}
	if s.Observed != nil {
		v.Method, v.Complete = s.Observed.Method, s.Observed.Complete
	}
	if s.AdvisoriesChecked || len(s.Advisories) > 0 {
		v.Advisories = new(len(s.Advisories))
	}
	for _, warning := range s.Identity.Warnings[:min(len(s.Identity.Warnings), 5)] {
		v.Untrusted.Warnings = append(v.Untrusted.Warnings, inert(warning.Detail, maxText))
	}
	return v
}

type toolView struct {
	Category     catalog.Category `json:"category" jsonschema:"Read, Write, Execute, Destructive, Financial, or Other if the definition does not say"`
	Risk         catalog.Risk     `json:"risk" jsonschema:"low, medium, high, critical, or unknown, which does not mean safe"`
	Confidence   float64          `json:"confidence"`
	Flags        []catalog.Flag   `json:"capabilities,omitempty" jsonschema:"secrets: handles credentials; untrusted: returns text that outsiders write; outbound: can send data away; high-stakes: merges code, or changes access or limits"`
	Findings     []findingView    `json:"findings,omitempty" jsonschema:"signs that the definition is hostile"`
	CodeFindings []findingView    `json:"code_findings,omitempty" jsonschema:"points on which its code does more than its definition says"`
	Digest       catalog.Digest   `json:"digest,omitempty"`
	Untrusted    toolText         `json:"untrusted"`
}

type findingView struct {
	ID       catalog.FindingID `json:"id"`
	Severity catalog.Risk      `json:"severity"`
}

type toolText struct {
	Name        string `json:"name"`
	Reason      string `json:"reason,omitempty" jsonschema:"for the category; it may quote the definition"`
	Description string `json:"description,omitempty"`
}

// viewTool is a tool as one of many: its verdict and its name.
func viewTool(a catalog.Entry) toolView {
	v := toolView{Category: a.Category, Risk: a.Risk, Confidence: a.Confidence, Flags: a.Flags, Untrusted: toolText{Name: inert(a.Name, maxName)}}
	if a.Code != nil {
		for _, f := range a.Code.Findings {
			v.CodeFindings = append(v.CodeFindings, findingView{f.ID, f.Severity})
		}
	}
	for _, f := range a.Findings {
		v.Findings = append(v.Findings, findingView{f.ID, f.Severity})
		for _, evidence := range f.Evidence {
			if evidence.Field == "name" && a.Hostile() {
				v.Untrusted.Name = withheld
			}
		}
	}
	return v
}

// viewToolFully adds what the tool says of itself, unless that is an attack on whoever reads it.
func viewToolFully(a catalog.Entry) toolView {
	v := viewTool(a)
	v.Digest = a.Digest
	if a.Hostile() {
		v.Untrusted.Description = withheld
	} else {
		v.Untrusted.Reason, v.Untrusted.Description = inert(a.Reason, maxText), inert(a.Tool.Description, maxText)
	}
	return v
}

// A textView leaves out the text's own words, which were written to steer a model.
type textView struct {
	Kind     catalog.TextKind `json:"kind"`
	Findings []findingView    `json:"findings,omitempty" jsonschema:"signs that it is hostile"`
	Name     string           `json:"untrusted_name,omitempty"`
}

func viewText(e catalog.TextEntry) textView {
	v := textView{Kind: e.Kind, Name: inert(e.Name, maxName)}
	for _, f := range e.Findings {
		v.Findings = append(v.Findings, findingView{f.ID, f.Severity})
		if e.Hostile() && slices.ContainsFunc(f.Evidence, func(words catalog.Evidence) bool {
			return words.Field == "name" || strings.HasPrefix(words.Field, "uri")
		}) {
			v.Name = withheld
		}
	}
	return v
}
