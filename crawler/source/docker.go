package source

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/crawler/internal/fetch"
)

var dockerSource = catalog.Source{Kind: Docker, Terms: "MIT"}

// A dockerEntry is a server in Docker's catalog, or the server.yaml that it is made from.
type dockerEntry struct {
	Name, Title, Description, Image, Upstream, ToolsURL string
	About                                               struct{ Title, Description string }
	Source                                              json.RawMessage // a URL, or an object with "project"
	Remote                                              struct {
		URL  string
		Type string `json:"transport_type"`
	}
	Secrets  []dockerSecret
	Config   json.RawMessage // an object with "secrets" in server.yaml, an array in the catalog
	OAuth    json.RawMessage
	Metadata struct{ License string }
	Tools    []json.RawMessage
}

type dockerSecret struct{ Name, Env string }

func (d dockerEntry) observation() catalog.Observation {
	var source struct{ Project string }
	var config struct{ Secrets []dockerSecret }
	// Each of these has another shape in the other format, and then stays empty.
	_, _ = json.Unmarshal(d.Source, &source), json.Unmarshal(d.Source, &source.Project)
	_ = json.Unmarshal(d.Config, &config)

	l := catalog.Listing{ID: "docker:" + d.Name, Source: dockerSource, Facts: catalog.Facts{
		Name: cmp.Or(d.Title, d.About.Title), Description: cmp.Or(d.Description, d.About.Description),
		Repository: cmp.Or(d.Upstream, source.Project), Licence: d.Metadata.License,
		Packages: []catalog.Package{{Registry: "oci", Identifier: d.Image}},
		Remotes:  []catalog.Remote{{Type: d.Remote.Type, URL: d.Remote.URL}},
	}}
	for _, secret := range slices.Concat(d.Secrets, config.Secrets) {
		l.Auth.Secrets = append(l.Auth.Secrets, cmp.Or(secret.Env, secret.Name))
	}
	if len(d.OAuth) > len("null") {
		l.Auth.Posture = catalog.AuthOAuth
	}
	return catalog.Observation{Listing: l, Snapshot: dockerTools(d.Tools)}
}

// dockerTools turns Docker's own ways of describing arguments into JSON Schema.
func dockerTools(list []json.RawMessage) *catalog.Snapshot {
	converted := slices.Clone(list)
	for i, raw := range list {
		tool := members(raw)
		if tool == nil || tool["inputSchema"] != nil {
			continue
		}
		if schema := dockerSchema(tool); schema != nil {
			tool["inputSchema"] = schema
		}
		delete(tool, "arguments")
		delete(tool, "parameters")
		delete(tool, "container")
		converted[i], _ = json.Marshal(tool) // it was JSON a moment ago
	}
	return parseTools(converted, "")
}

func dockerSchema(tool map[string]json.RawMessage) json.RawMessage {
	if members(tool["parameters"]) != nil {
		return tool["parameters"]
	}
	var arguments []struct {
		Name, Type, Desc, Description string
		Items                         json.RawMessage
		Optional                      bool
		Required                      *bool
	}
	if _ = json.Unmarshal(tool["arguments"], &arguments); arguments == nil { // whatever fits
		return nil
	}
	type property struct {
		Type        string          `json:"type,omitempty"`
		Description string          `json:"description,omitempty"`
		Items       json.RawMessage `json:"items,omitempty"`
	}
	schema := struct {
		Type       string              `json:"type"`
		Properties map[string]property `json:"properties"`
		Required   []string            `json:"required,omitempty"`
	}{Type: "object", Properties: map[string]property{}}
	for _, a := range arguments {
		schema.Properties[a.Name] = property{Type: a.Type, Description: cmp.Or(a.Desc, a.Description), Items: a.Items}
		if !a.Optional && (a.Required == nil || *a.Required) {
			schema.Required = append(schema.Required, a.Name)
		}
	}
	data, _ := json.Marshal(schema) // nothing in it can fail
	return data
}

// dockerCatalog reads the catalog, or for a task with a listing, that server's file of tools.
func (r *Reader) dockerCatalog(ctx context.Context, t Task) Result {
	if t.Listing != nil {
		return r.dockerToolFile(ctx, t)
	}
	address, err := r.baseURL(t, r.config.URLs.Docker, "--docker-url")
	if err != nil {
		return failure(err)
	}
	return r.wholeDocument(ctx, t, fetch.Request{URL: address}, func(result *Result, resp *fetch.Response) error {
		data, err := asJSON(resp.Body)
		if err == nil && members(members(data)["registry"]) == nil {
			err = errors.New(`it has no "registry"`)
		}
		if err != nil {
			return resp.Garbled(err)
		}
		r.dockerEntries(result, t.Target, resp.URL, data, func(err error) { result.warn("%s: %v", t, err) })
		return nil
	})
}

// wholeDocument reads a directory that is one document, unless it has not changed since the last crawl.
func (r *Reader) wholeDocument(ctx context.Context, t Task, request fetch.Request, read func(*Result, *fetch.Response) error) Result {
	last, key := r.lastCheckpoint(ctx, t, request.URL)
	request.Since = last.Validator
	resp, err := r.client.Get(ctx, request)
	if err != nil {
		return failure(err)
	}
	var result Result
	if resp.NotModified {
		result.count(Unchanged)
		return result
	}
	if err := read(&result, resp); err != nil {
		return failure(err)
	}
	// A page that leads to others is always read, because they may have changed.
	if !slices.ContainsFunc(result.Next, Task.IsPage) && t.URL == "" {
		result.checkpoint(key, checkpoint{Validator: resp.Validator, Full: time.Now()})
	}
	return result
}

// dockerEntries records the servers of a catalog, which came from base or, if that is nil, from a file.
func (r *Reader) dockerEntries(result *Result, target int, base *url.URL, data []byte, skip func(error)) {
	entries := members(members(data)["registry"])
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		var entry dockerEntry
		if _, err := decode(entries[name], &entry); err != nil || len(name) > maxID {
			skip(fmt.Errorf("entry %.80q was skipped: %w", name, cmp.Or(err, errors.New("its name is too long"))))
			continue
		}
		entry.Name = name
		o := entry.observation()
		if entry.ToolsURL == "" || !r.follows(target) {
			r.list(result, target, o)
			continue
		}
		address := entry.ToolsURL
		if u, err := cmp.Or(base, &url.URL{}).Parse(address); err == nil {
			if base != nil && u.Host == base.Host {
				u.Scheme = base.Scheme // the catalog writes http:// for its own host
			}
			u.User = nil
			address = u.String()
		}
		l := tidy(o.Listing)
		result.Next = append(result.Next, Task{Kind: Docker, Name: name, URL: address, Target: target, Listing: &l, Tools: o.Snapshot})
	}
}

func (r *Reader) dockerToolFile(ctx context.Context, t Task) Result {
	var result Result
	o := catalog.Observation{Listing: *t.Listing, Snapshot: t.Tools}
	var list []json.RawMessage
	resp, err := r.client.Get(ctx, fetch.Request{URL: withCredentialsOf(r.targets[t.Target].URL, t.URL)})
	if err == nil {
		if err = json.Unmarshal(resp.Body, &list); err != nil {
			err = resp.Garbled(err)
		}
	}
	if err != nil {
		o.Listing.Failure = "Its list of tools could not be read: " + publicReason(err) + "."
		if o.Snapshot != nil { // the catalog's bare names must not displace definitions that are already stored
			o.Snapshot.Complete = false
		}
		result.observe(o.Listing, o.Snapshot)
		result.fail(err)
		return result
	}
	o.Snapshot = cmp.Or(dockerTools(list), o.Snapshot)
	r.list(&result, t.Target, o)
	return result
}
