package source

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
)

var toolhiveSource = catalog.Source{Kind: ToolHive, Terms: "Apache-2.0"}

type toolhiveEntry struct {
	Description, Status, Transport, Image, URL string
	Repository                                 string `json:"repository_url"`
	Tools                                      []json.RawMessage
	Definitions                                []json.RawMessage `json:"tool_definitions"`
	Tags                                       []string
	Variables                                  []toolhiveInput `json:"env_vars"`
	Headers                                    []toolhiveInput
	OAuth                                      *struct{} `json:"oauth_config"`
	Custom                                     struct {
		Homepage, License string
	} `json:"custom_metadata"`
}

type toolhiveInput struct {
	Name   string
	Secret bool
}

// toolhiveEntries records the servers of a ToolHive catalog.
func (r *Reader) toolhiveEntries(result *Result, target int, document map[string]json.RawMessage, skip func(error)) {
	for _, section := range []string{"servers", "remote_servers"} {
		entries := members(document[section])
		for _, name := range slices.Sorted(maps.Keys(entries)) {
			var entry toolhiveEntry
			warning, err := decode(entries[name], &entry)
			if err != nil || len(name) > maxID {
				skip(fmt.Errorf("entry %.80q was skipped: %w", name, cmp.Or(err, errors.New("its name is too long"))))
				continue
			}
			l := entry.listing(name)
			l.Warnings = []string{warning}
			r.list(result, target, catalog.Observation{Listing: l, Snapshot: entry.tools()})
		}
	}
}

// toolhiveServers records the catalog's newer form: each row is a server.json, and what ToolHive adds is filed under its image or address.
func (r *Reader) toolhiveServers(result *Result, target int, rows []json.RawMessage, skip func(error)) {
	for i, raw := range rows {
		var row struct {
			registryServer
			Meta struct {
				Provided struct {
					Stacklok map[string]toolhiveEntry `json:"io.github.stacklok"`
				} `json:"io.modelcontextprotocol.registry/publisher-provided"`
			} `json:"_meta"`
		}
		warning, err := decode(raw, &row)
		// Without its namespace the name is the one that the older form has, so a server keeps its record.
		name := strings.TrimPrefix(strings.TrimSpace(row.Name), "io.github.stacklok/")
		if err != nil || name == "" || len(name) > maxID {
			skip(fmt.Errorf("entry %d was skipped: %w", i+1, cmp.Or(err, errors.New(`it has no usable "name"`))))
			continue
		}
		r.markForeign(row.Packages)
		l := row.listing()
		var entry toolhiveEntry
		if len(l.Packages) > 0 {
			entry = row.Meta.Provided.Stacklok[row.Packages[0].Identifier]
		} else if len(l.Remotes) > 0 {
			entry = row.Meta.Provided.Stacklok[l.Remotes[0].URL]
			entry.URL = l.Remotes[0].URL
		}
		added := entry.listing(name)
		// The row's version is that of the entry, and not of the server.
		l.ID, l.Source, l.Version, l.Warnings = added.ID, added.Source, "", append(l.Warnings, warning)
		l.Homepage, l.Licence, l.Deprecated = cmp.Or(l.Homepage, added.Homepage), added.Licence, added.Deprecated
		l.Auth = catalog.Auth{Posture: added.Auth.Posture, Secrets: append(l.Auth.Secrets, added.Auth.Secrets...)}
		r.list(result, target, catalog.Observation{Listing: l, Snapshot: entry.tools()})
	}
}

// tools returns the definitions, and by name alone any tool that has none.
func (e toolhiveEntry) tools() *catalog.Snapshot {
	defined := map[string]bool{}
	for _, raw := range e.Definitions {
		defined[string(members(raw)["name"])] = true
	}
	named := slices.DeleteFunc(slices.Clone(e.Tools), func(raw json.RawMessage) bool { return defined[string(raw)] })
	return parseTools(slices.Concat(e.Definitions, named), "")
}

func (e toolhiveEntry) listing(name string) catalog.Listing {
	l := catalog.Listing{ID: "toolhive:" + name, Source: toolhiveSource, Facts: catalog.Facts{
		Description: e.Description, Repository: e.Repository, Homepage: e.Custom.Homepage, Licence: e.Custom.License,
		Packages: []catalog.Package{{Registry: "oci", Identifier: e.Image, Transport: e.Transport}},
		Remotes:  []catalog.Remote{{Type: e.Transport, URL: e.URL}},
	}}
	if strings.EqualFold(e.Status, "deprecated") {
		l.Deprecated = "ToolHive lists it as deprecated."
	}
	for _, input := range slices.Concat(e.Variables, e.Headers) {
		if input.Secret {
			l.Auth.Secrets = append(l.Auth.Secrets, input.Name)
		}
	}
	if e.OAuth != nil || e.URL != "" && slices.Contains(e.Tags, "oauth") {
		l.Auth.Posture = catalog.AuthOAuth
	}
	return l
}
