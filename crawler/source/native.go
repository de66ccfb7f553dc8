package source

import (
	"encoding/json"
	"slices"

	"github.com/toolward/toolward/catalog"
)

// A document is JSON that may be in the format of one of the sources.
type document struct {
	data []byte
	from catalog.Source
	skip func(error) // told of each entry that cannot be read
}

// native records a document if it is in a source's own format, and reports whether it is.
func (r *Reader) native(result *Result, target int, d document) bool {
	top := members(d.data)
	has := func(keys ...string) bool {
		return !slices.ContainsFunc(keys, func(key string) bool { return top[key] == nil })
	}
	var rows []json.RawMessage
	switch first := len(result.Observations); {
	case members(top["registry"]) != nil:
		r.dockerEntries(result, target, nil, d.data, d.skip)
	case members(top["servers"]) != nil && !isClientConfig(top["servers"]), members(top["remote_servers"]) != nil:
		r.toolhiveEntries(result, target, top, d.skip)
	case json.Unmarshal(members(top["data"])["servers"], &rows) == nil && rows != nil:
		r.toolhiveServers(result, target, rows, d.skip)
	case json.Unmarshal(top["servers"], &rows) == nil && rows != nil:
		r.nativeRows(result, target, d, rows)
	case has("server"), has("name", "$schema"), has("name", "version") && !has("id") && !has("tools") && (has("packages") || has("remotes")), has("qualifiedName"):
		r.nativeRows(result, target, d, []json.RawMessage{d.data})
	case has("about", "type"):
		listAs(r, result, target, d, func(e dockerEntry) []catalog.Observation { return when(e.Name != "", e.observation()) })
	default:
		if !r.nativePackages(result, target, d, has) {
			return false
		}
		// A saved reply is not the package's own word: it cannot be checked against the contents.
		for i := first; i < len(result.Observations); i++ {
			l := &result.Observations[i].Listing
			l.Source, l.Links = d.from, catalog.Links{}
		}
	}
	return true
}

// nativePackages reads the saved replies of npm, PyPI and GitHub.
func (r *Reader) nativePackages(result *Result, target int, d document, has func(...string) bool) bool {
	switch {
	case has("objects"):
		listAs(r, result, target, d, npmResults.observations)
	case has("items", "total_count"):
		listAs(r, result, target, d, githubResults.observations)
	case has("full_name"):
		listAs(r, result, target, d, func(g githubRepository) []catalog.Observation {
			return when(validName(GitHub, g.FullName), catalog.Observation{Listing: g.listing("")})
		})
	case has("info", "urls"):
		listAs(r, result, target, d, func(p pypiProject) []catalog.Observation {
			return when(validName(PyPI, p.Info.Name), catalog.Observation{Listing: p.listing()})
		})
	case has("name", "dist-tags"), has("name", "dist"):
		listAs(r, result, target, d, func(n npmDocument) []catalog.Observation {
			m, err := n.pick("latest")
			return when(err == nil && validName(NPM, m.Name), catalog.Observation{Listing: m.listing()})
		})
	default:
		return false
	}
	return true
}

// nativeRows reads the rows of the official registry or of Smithery.
func (r *Reader) nativeRows(result *Result, target int, d document, rows []json.RawMessage) {
	if len(rows) == 0 || members(rows[0])["qualifiedName"] == nil {
		r.registryRows(result, target, d.from, rows, &window{}, d.skip)
		return
	}
	for _, row := range rows {
		if o, err := parseSmithery(row); err != nil {
			d.skip(err)
		} else {
			r.list(result, target, o)
		}
	}
}

func listAs[T any](r *Reader, result *Result, target int, d document, observations func(T) []catalog.Observation) {
	var value T
	if _, err := decode(d.data, &value); err != nil {
		d.skip(err)
		return
	}
	found := observations(value)
	for _, o := range found {
		r.list(result, target, o)
	}
	if len(found) == 0 {
		d.skip(errNoServer)
	}
}

func when(ok bool, o catalog.Observation) []catalog.Observation {
	if !ok {
		return nil
	}
	return []catalog.Observation{o}
}

// isClientConfig tells an editor's list of servers, which holds commands and secrets, from ToolHive's.
func isClientConfig(servers json.RawMessage) bool {
	for _, server := range members(servers) {
		if entry := members(server); entry["image"] != nil || entry["tier"] != nil || entry["tools"] != nil {
			return false
		}
	}
	return true
}
