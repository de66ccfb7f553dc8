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
			r.list(result, target, catalog.Observation{Listing: l, Snapshot: parseTools(entry.Tools, "")})
		}
	}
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
