package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/toolward/toolward/db/statedb"
	"github.com/toolward/toolward/internal/guard/flow"
	"github.com/toolward/toolward/internal/text/plain"
	"github.com/toolward/toolward/internal/vault"
)

// maxUnmasked is the size of the largest text that "memory unmask" reads.
const maxUnmasked = 64 << 20

func newMemoryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "memory [AGENT]",
		Short: "Show what the guard remembers of the results that agents were shown",
		Long: `Show what the guard remembers of the results that agents were shown.

An agent is a client, such as claude-code, whose gateways share one memory. The memory holds
facts and keyed hashes, never content, and forgets a result after a day.`,
		Args: cobra.MaximumNArgs(1),
	}
	asJSON := cmd.Flags().Bool("json", false, "print one JSON object for each result")
	list := withState(func(cmd *cobra.Command, state *statedb.Store, args []string) error {
		agents, err := namedAgents(cmd, state, args)
		shown := 0
		for _, agent := range agents {
			sources, readErr := state.Remembered(cmd.Context(), flow.Agent{Name: agent})
			if readErr != nil {
				readErr = fmt.Errorf("%w; if the memory is damaged, %s starts it again", readErr, suggestedCommand(cmd, "memory clear"))
			}
			err = errors.Join(err, readErr, printSources(cmd.OutOrStdout(), agent, sources, *asJSON))
			shown += len(sources)
		}
		if err == nil && shown == 0 && !*asJSON {
			fmt.Fprintln(cmd.ErrOrStderr(), "Nothing is remembered.")
		}
		return err
	})
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if stateIsMissing(cmd) {
			return nil
		}
		return list(cmd, args)
	}
	cmd.AddCommand(&cobra.Command{
		Use: "clear [AGENT]", Short: "Forget what one agent was shown, or all of them; do it when you start a new conversation",
		Args: cobra.MaximumNArgs(1), RunE: withExistingState(clearMemory),
	}, &cobra.Command{
		Use: "unmask", Short: "Copy standard input to standard output, with each mask replaced by its secret",
		Example: "  toolward memory unmask < .env > .env.restored", Args: cobra.NoArgs, RunE: unmask,
	})
	return cmd
}

// namedAgents returns the agent that the arguments name, or else all that have a memory.
func namedAgents(cmd *cobra.Command, state *statedb.Store, args []string) ([]string, error) {
	agents, err := state.Agents(cmd.Context(), "")
	if err != nil || len(args) == 0 {
		return agents, err
	} else if !slices.Contains(agents, args[0]) {
		return nil, fmt.Errorf("no agent named %q has a memory; %s lists those that do", args[0], suggestedCommand(cmd, "memory"))
	}
	return args, nil
}

func printSources(w io.Writer, agent string, sources []*flow.Source, asJSON bool) (err error) {
	for _, s := range sources {
		if asJSON {
			err = json.NewEncoder(w).Encode(struct {
				Agent string    `json:"agent"`
				Time  time.Time `json:"time"`
				flow.Facts
			}{agent, s.Time, s.Facts})
		} else {
			_, err = fmt.Fprintf(w, "%s  %s  %s  [%s]\n", s.Time.Local().Format(time.DateTime), plain.Line(agent), plain.Line(s.Label), strings.Join(s.Traits(), ", "))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func clearMemory(cmd *cobra.Command, state *statedb.Store, args []string) error {
	agents, err := namedAgents(cmd, state, args)
	for _, agent := range agents {
		if err := state.ClearMemory(cmd.Context(), flow.Agent{Name: agent}); err != nil {
			return err
		}
		fmt.Fprintf(cmd.OutOrStdout(), "Cleared the memory of %s.\n", plain.Line(agent))
	}
	if err == nil && len(agents) == 0 {
		fmt.Fprintln(cmd.ErrOrStderr(), "Nothing is remembered.")
	}
	return err
}

// unmask leaves every other byte as it is, so that it serves a file in any line ending.
func unmask(cmd *cobra.Command, _ []string) error {
	key, err := vault.ReadFile(memoryKeyPath(cmd))
	if err != nil {
		return err
	}
	text, err := io.ReadAll(io.LimitReader(cmd.InOrStdin(), maxUnmasked+1))
	if err != nil {
		return err
	} else if len(text) > maxUnmasked {
		return fmt.Errorf("the input is larger than the limit of %d MiB", maxUnmasked>>20)
	}
	restored, _, damaged := flow.KeyOf(flow.Agent{}, key.Derive).Unmask(string(text))
	_, err = io.WriteString(cmd.OutOrStdout(), restored)
	return errors.Join(damaged, err)
}
