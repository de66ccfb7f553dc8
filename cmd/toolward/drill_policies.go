package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/toolward/toolward/gateway"
	"github.com/toolward/toolward/internal/authoring/drill/play"
	"github.com/toolward/toolward/internal/client/clientconfig"
	"github.com/toolward/toolward/internal/client/launch"
	"github.com/toolward/toolward/internal/guard/ownfiles"
	"github.com/toolward/toolward/internal/text/plain"
)

func readDrillFile[T any](cmd *cobra.Command, path string, read func(io.Reader) (T, error)) (value T, err error) {
	in, err := openPolicyInput(cmd, path)
	if err != nil {
		return value, err
	}
	defer in.Close()
	if value, err = read(in); err != nil {
		return value, fmt.Errorf("%s: %w", path, err)
	}
	return value, nil
}

// protectedPolicies returns the policies of the gateways in clients' configs. What cannot be read
// is an error, since the drill would otherwise go on under a recommended policy in its place.
func protectedPolicies(cmd *cobra.Command, configs []string) (owns []play.Own, err error) {
	machine := clientconfig.ThisMachine()
	files, err := readConfigs(cmd, machine, configs)
	if err != nil {
		return nil, err
	}
	// A project's config comes first, as it does for a client.
	slices.SortStableFunc(files, func(a, b *clientconfig.File) int { return cmp.Compare(len(b.Project), len(a.Project)) })
	for _, file := range files {
		if file.Err != nil && len(configs) > 0 {
			return nil, fmt.Errorf("%s: %w", file.Path, file.Err)
		} else if file.Err != nil { // it may belong to a client that has nothing to do with Toolward
			fmt.Fprintln(cmd.ErrOrStderr(), plain.Line(fmt.Sprintf("Note: no policy is taken from %s: %v", file.Path, file.Err)))
		}
		for _, entry := range file.Entries {
			inner, g := launch.Unwrap(entry)
			if g == nil || g.Policy == "" || entry.Disabled {
				continue
			}
			x := clientconfig.Expander{Machine: machine, Client: file.Client, Project: entry.Project}
			own, err := readOwnPolicy(x.Absolute(x.Text(g.Policy)))
			if err != nil {
				return nil, fmt.Errorf("the policy of %q in %s: %w", entry.Name, file.Path, err)
			}
			own.Config, own.Entry, own.LogName, own.Observe = file.Path, entry.Name, g.Name, g.Observe
			own.Launches = launch.Identify(inner).ID()
			owns = append(owns, own)
		}
	}
	return owns, nil
}

func readOwnPolicy(path string) (play.Own, error) {
	file, err := gateway.OpenPolicyFile(path)
	if err != nil {
		return play.Own{}, err
	}
	snapshot, err := recordedSnapshot(ownfiles.ToolsPath(path))
	return play.Own{Policy: file.Policy(), Path: path, Recorded: snapshot.Tools, Home: clientconfig.ThisMachine().Home}, err
}

// useGivenPolicies applies the values of --policy.
func useGivenPolicies(servers play.Servers, given []string) error {
	var done []string
	for _, pair := range given {
		name, path, _ := strings.Cut(pair, "=")
		if name == "" || path == "" {
			return usageErrorf("--policy takes SERVER=FILE, such as github=policy.json")
		} else if slices.Contains(done, name) {
			return usageErrorf(`--policy names %q twice; "toolward policy merge" combines policies`, name)
		}
		own, err := readOwnPolicy(path)
		if err != nil {
			return err
		}
		if servers[name] == nil && len(own.Recorded) == 0 {
			return usageErrorf("--policy: there is no server %q; the servers are %s", name, strings.Join(slices.Sorted(maps.Keys(servers)), ", "))
		} else if servers[name] == nil {
			servers[name] = &play.Server{Name: name}
		}
		servers[name].Use(own)
		done = append(done, name)
	}
	return nil
}
