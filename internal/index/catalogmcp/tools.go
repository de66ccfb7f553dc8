package catalogmcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify"
	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/index/search"
	"github.com/toolward/toolward/internal/text/plain"
	"github.com/toolward/toolward/policy/recommend"
)

// How much one result holds, so that it leaves room in the agent's context.
const (
	maxTools = 50
	maxHits  = 10
)

type lookupInput struct {
	Server  string `json:"server" jsonschema:"the server's package (such as npm:tavily-mcp), id, repository or name"`
	Version string `json:"version,omitempty" jsonschema:"a version other than the newest"`
}

type lookupOutput struct {
	Caution    string                   `json:"caution"`
	Server     serverView               `json:"server"`
	Categories map[catalog.Category]int `json:"categories" jsonschema:"counts of all its tools"`
	Tools      []toolView               `json:"tools" jsonschema:"the 50 riskiest, worst first"`
	Texts      []textView               `json:"texts,omitempty" jsonschema:"50 of its instructions, prompts and resources, those with the worst findings first"`
	TextsRead  []catalog.TextKind       `json:"texts_read,omitempty" jsonschema:"it may have text of any other kind that was not examined"`
}

func (h handlers) lookup(ctx context.Context, in lookupInput) (lookupOutput, error) {
	record, err := h.record(ctx, in.Server, in.Version)
	if err != nil {
		return lookupOutput{}, err
	}
	out := lookupOutput{Caution: caution, Server: viewServer(record.Summary), Categories: record.Categories, Tools: []toolView{}}
	slices.SortStableFunc(record.Tools, worstFirst)
	for _, entry := range record.Tools[:min(len(record.Tools), maxTools)] {
		out.Tools = append(out.Tools, viewTool(entry))
	}
	for _, entry := range catalog.WorstTextsFirst(record.Texts)[:min(len(record.Texts), maxTools)] {
		out.Texts = append(out.Texts, viewText(entry))
	}
	if record.Observed != nil {
		out.TextsRead = record.Observed.TextsRead
	}
	return out, nil
}

// worstFirst puts hostile definitions ahead of all others, so that no cut hides one.
func worstFirst(a, b catalog.Entry) int {
	if a.Hostile() != b.Hostile() {
		if a.Hostile() {
			return -1
		}
		return 1
	}
	return cmp.Compare(b.Risk.Rank(), a.Risk.Rank())
}

type searchInput struct {
	Words string `json:"words" jsonschema:"a name, a package or plain words"`
}

type searchOutput struct {
	Caution string       `json:"caution"`
	Servers []serverView `json:"servers"`
	Tools   []toolHit    `json:"tools"`
	// Respelled is made of words from servers' names.
	Respelled string `json:"untrusted_also_searched_for,omitempty"`
}

// A toolHit has no description, because the index does not say whether that is hostile.
type toolHit struct {
	Category catalog.Category `json:"category"`
	Risk     catalog.Risk     `json:"risk"`
	Server   string           `json:"untrusted_server"`
	Name     string           `json:"untrusted_name"`
}

func (h handlers) search(ctx context.Context, in searchInput) (searchOutput, error) {
	out := searchOutput{Caution: caution, Servers: []serverView{}, Tools: []toolHit{}}
	query := search.Query{Text: strings.TrimSpace(in.Words), Limit: maxHits}
	if query.Text == "" || utf8.RuneCountInString(query.Text) > search.MaxText {
		return out, fmt.Errorf("words must hold 1 to %d characters", search.MaxText)
	}
	var err error
	if query.Respelled, err = h.catalog.Respell(ctx, query); err != nil {
		return out, err
	}
	out.Respelled = inert(query.Respelled, maxName)
	servers, errServers := h.catalog.SearchServers(ctx, query)
	for _, hit := range servers.Hits {
		out.Servers = append(out.Servers, viewServer(hit))
	}
	tools, errTools := h.catalog.SearchTools(ctx, query)
	for _, hit := range tools.Hits {
		out.Tools = append(out.Tools, toolHit{hit.Category, hit.Risk, pagePath(hit.Server), inert(hit.Name, maxName)})
	}
	return out, errors.Join(errServers, errTools)
}

type checkInput struct {
	Server     string         `json:"server,omitempty" jsonschema:"as for lookup_server; goes with tool"`
	Tool       string         `json:"tool,omitempty" jsonschema:"the tool's name on that server"`
	Digest     catalog.Digest `json:"digest,omitempty" jsonschema:"instead: the digest of a definition, which starts with sha256:"`
	Definition map[string]any `json:"definition,omitempty" jsonschema:"instead: a definition as tools/list gives it, which need not be in the catalog"`
}

type checkOutput struct {
	Caution string   `json:"caution"`
	Tool    toolView `json:"tool"`
}

func (h handlers) check(ctx context.Context, in checkInput) (checkOutput, error) {
	var entry catalog.Entry
	var err error
	switch named := in.Server != "" || in.Tool != ""; {
	case in.Server != "" && in.Tool != "" && in.Digest == "" && in.Definition == nil:
		entry, err = h.byName(ctx, in.Server, in.Tool)
	case !named && in.Digest != "" && in.Definition == nil:
		entry, err = h.byDigest(ctx, in.Digest)
	case !named && in.Digest == "" && in.Definition != nil:
		entry, err = assess(in.Definition)
	default:
		err = errors.New("give exactly one of: server with tool, digest, or definition")
	}
	return checkOutput{caution, viewToolFully(entry)}, err
}

// byName returns the worst of the tools that share a name.
func (h handlers) byName(ctx context.Context, server, tool string) (catalog.Entry, error) {
	record, err := h.record(ctx, server, "")
	if err != nil {
		return catalog.Entry{}, err
	}
	entries, err := findTool(record, tool)
	if err != nil {
		return catalog.Entry{}, err
	}
	return slices.MinFunc(entries, worstFirst), nil
}

func (h handlers) byDigest(ctx context.Context, digest catalog.Digest) (catalog.Entry, error) {
	found, err := h.catalog.LookupDigest(ctx, digest)
	if errors.Is(err, db.ErrNotFound) {
		err = errors.New("the catalog has never seen this digest; give the definition instead")
	}
	return catalog.Entry{Assessment: found.Assessment, Tool: found.Tool}, err
}

func assess(definition map[string]any) (catalog.Entry, error) {
	raw, err := json.Marshal(definition)
	if err != nil {
		return catalog.Entry{}, err
	}
	tool, err := catalog.ParseTool(raw)
	if err != nil {
		return catalog.Entry{}, err
	}
	return catalog.Entry{Assessment: classify.Tool(tool), Tool: tool}, nil
}

type policyInput struct {
	lookupInput
	Tool    string `json:"tool,omitempty" jsonschema:"a tool's name, for a policy that allows no other"`
	Profile string `json:"profile,omitempty" jsonschema:"guarded (the default), baseline, supervised or read-only"`
}

type policyOutput struct {
	Caution string `json:"caution"`
	Use     string `json:"use"`
	Policy  string `json:"untrusted_policy_json" jsonschema:"the text of policy.json; the tool and parameter names in it are the publisher's"`
}

func (h handlers) policy(ctx context.Context, in policyInput) (policyOutput, error) {
	profile, err := recommend.ParseProfile(in.Profile)
	if err != nil {
		return policyOutput{}, err
	}
	record, err := h.record(ctx, in.Server, in.Version)
	if err != nil {
		return policyOutput{}, err
	}
	if record.Observed == nil {
		return policyOutput{}, errors.New("this server's tools are unknown, so no policy can be recommended")
	}
	entries := record.Tools
	if in.Tool != "" {
		if entries, err = findTool(record, in.Tool); err != nil {
			return policyOutput{}, err
		}
	}
	document := recommend.Policy(entries, recommend.Options{Profile: profile, Exact: record.Observed.Method.Exact(), Texts: record.Texts})
	for _, entry := range entries {
		// A hostile name is left out, and the policy's default then hides that tool.
		if name := entry.Tool.Name; entry.Hostile() && viewTool(entry).Untrusted.Name == withheld {
			document.Hide = slices.DeleteFunc(document.Hide, func(hidden string) bool { return hidden == name })
			delete(document.Tools, name)
		}
	}
	text, err := json.Marshal(document)
	return policyOutput{
		Caution: caution, Policy: plain.JSON(string(text)),
		Use: `Save it as policy.json and start the server with "toolward gateway --policy policy.json -- COMMAND". It denies every tool that it does not name.`,
	}, err
}
