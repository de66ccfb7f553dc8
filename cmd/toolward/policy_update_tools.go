package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify"
	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/authoring/policydraft"
	"github.com/toolward/toolward/internal/client/clientconfig"
	"github.com/toolward/toolward/internal/client/scan"
	"github.com/toolward/toolward/internal/guard/ownfiles"
	"github.com/toolward/toolward/internal/index/codecheck"
	"github.com/toolward/toolward/internal/mcp/probe"
)

// gather fills a review with the server's present tools and its earlier ones.
func (f *updateFlags) gather(cmd *cobra.Command, r *policydraft.Review, args []string) (*asker, error) {
	f.redact = func(text string) string { return text }
	s, err := f.begin(cmd, clientconfig.ThisMachine())
	if err != nil {
		return nil, err
	}
	defer s.store.Close()
	switch {
	case cmd.ArgsLenAtDash() == 1:
		r.Listing, err = s.toolsOfCommand(args[1:])
	case len(args) == 2:
		r.Listing, err = s.toolsOf(args[1])
	default:
		var server *scan.Server
		if server, err = s.serverBehind(args[0]); err == nil {
			r.Listing, f.redact = policydraft.Listing{Tools: server.Entries, Texts: classify.Texts(server.Texts), Seen: *server.Observed}, server.Redact
		}
	}
	if err != nil {
		return nil, err
	}
	if r.Before, err = s.earlierTools(r, args[0], f.previous); err != nil {
		return nil, err
	}
	if !r.Seen.Complete {
		fmt.Fprintln(cmd.ErrOrStderr(), "Note: this list of tools is incomplete, so there may be more to review.")
	}
	if len(r.Before) == 0 || !r.Seen.Method.Exact() {
		fmt.Fprintln(cmd.ErrOrStderr(), "Note: a changed definition shows only against an earlier list obtained in the same way (see --previous), or by its pin against the server's own list.")
	}
	return s.ask, nil
}

func assessAll(tools []catalog.Tool) []catalog.Entry {
	entries := make([]catalog.Entry, len(tools))
	for i, t := range tools {
		entries[i] = catalog.Entry{Tool: t, Assessment: classify.Tool(t)}
	}
	return entries
}

// toolsOf reads a file, which is taken to be the server's own reply, or looks a server up.
func (s *survey) toolsOf(source string) (policydraft.Listing, error) {
	if info, err := os.Stat(source); err == nil && !info.IsDir() {
		entries, err := assessToolFile(s.cmd, source)
		return policydraft.Listing{Tools: entries, Seen: catalog.Sighting{Method: catalog.Live, Complete: true}}, err
	}
	record, err := s.scanner.Catalog.LookupRecord(s.cmd.Context(), source, "")
	switch {
	case errors.Is(err, db.ErrNotFound):
		err = fmt.Errorf(`%q is neither a file nor a server in the catalog; "toolward crawl" adds a server`, source)
	case err == nil && record.Observed == nil:
		err = fmt.Errorf("the tools of %s are unknown: %s", source, record.Unknown)
	case err == nil:
		return policydraft.Listing{Tools: record.Tools, Texts: record.Texts, Seen: *record.Observed}, nil
	}
	return policydraft.Listing{}, err
}

func (s *survey) toolsOfCommand(argv []string) (policydraft.Listing, error) {
	result, err := probe.Command(s.cmd.Context(), argv, probe.Options{Timeout: s.options.Timeout})
	if err != nil {
		return policydraft.Listing{}, err
	}
	return policydraft.Listing{Tools: assessAll(result.Snapshot.Tools), Texts: classify.Texts(result.Snapshot.Texts), Seen: result.Snapshot.Sighting}, nil
}

// serverBehind finds the server whose gateway enforces a policy, and learns its tools.
func (s *survey) serverBehind(path string) (*scan.Server, error) {
	machine := *s.scanner.Machine
	files, err := readConfigs(s.cmd, machine, nil)
	wanted, statErr := os.Stat(path)
	if err := errors.Join(err, statErr); err != nil {
		return nil, err
	}
	servers := s.scanner.Servers(s.cmd.Context(), files)
	i := slices.IndexFunc(servers, func(server *scan.Server) bool {
		if server.Gateway == nil {
			return false
		}
		used, err := os.Stat(server.Path(machine, server.Gateway.Policy))
		return err == nil && os.SameFile(used, wanted)
	})
	if i < 0 {
		return nil, usageErrorf("no client's config uses %s, so name a file of tools, a server, or -- and a command", path)
	} else if err := s.learn(servers[i : i+1]); err != nil {
		return nil, err
	} else if servers[i].Status != scan.Assessed {
		return nil, fmt.Errorf("the tools of %s are not known: %s; try --crawl or --live", servers[i].Name, servers[i].Reason)
	}
	return servers[i], nil
}

// earlierTools returns the definitions that were named or recorded, and those that the catalog has for the policy's pins.
func (s *survey) earlierTools(r *policydraft.Review, path, previous string) (before []catalog.Entry, err error) {
	var then policydraft.Listing
	if previous != "" {
		then, err = s.toolsOf(previous)
	} else {
		r.Recorded, err = recordedSnapshot(ownfiles.ToolsPath(path))
		then = policydraft.Listing{Tools: codecheck.Apply(assessAll(r.Recorded.Tools), r.Recorded.Code, r.Recorded.Version), Seen: r.Recorded.Sighting}
	}
	if err != nil {
		return nil, err
	}
	for _, e := range then.Tools {
		r.Known = append(r.Known, e.Name)
	}
	if then.Seen.Comparable(r.Seen) {
		before = then.Tools
	}
	for name, rules := range r.Policy.Document().Tools {
		if rules.Pin != "" && r.Seen.Method.Exact() && !slices.ContainsFunc(before, func(e catalog.Entry) bool { return e.Name == name }) {
			if pinned, err := s.store.LookupDigest(s.cmd.Context(), rules.Pin); err == nil {
				before = append(before, catalog.Entry{Tool: pinned.Tool, Assessment: pinned.Assessment})
			}
		}
	}
	return before, nil
}

// recordedSnapshot reads the definitions that a policy was written for. There are none if the file is missing.
func recordedSnapshot(path string) (snapshot catalog.Snapshot, err error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return snapshot, nil
	} else if err == nil && json.Unmarshal(data, &snapshot) != nil {
		err = fmt.Errorf("%s is not a record of tools; remove it, or give --previous", path)
	}
	return snapshot, err
}
