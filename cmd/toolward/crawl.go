package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/toolward/toolward/crawler"
	"github.com/toolward/toolward/crawler/source"
	"github.com/toolward/toolward/db/catalogdb"
	"github.com/toolward/toolward/db/crawldb"
	"github.com/toolward/toolward/internal/text/plain"
)

type crawlCommand struct {
	crawlFlags
	backend              backendFlags
	probe, json, verbose bool
}

func newCrawlCommand() *cobra.Command {
	var c crawlCommand
	cmd := &cobra.Command{
		Use:   "crawl [SOURCE...] [-- COMMAND...]",
		Short: "Index servers and classify their tools",
		Long: `Index servers and classify their tools. A source is one of:

` + source.Help() + `
A crawl that was stopped carries on when the same command is run again.`,
		Example: `  toolward crawl
  toolward crawl npm:@modelcontextprotocol/server-memory --probe
  toolward crawl ./my-server
  toolward crawl -- node build/index.js`,
		RunE: c.run,
	}
	flags := cmd.Flags()
	c.add(flags)
	c.backend.add(flags)
	flags.BoolVar(&c.probe, "probe", false, "also run each package in the sandbox, for its exact tools")
	flags.BoolVar(&c.o.Full, "full", false, "read directories whole, and try again the packages that would not start")
	flags.StringVar(&c.o.ID, "record-id", "", "store a command, remote, folder or list of tools under this `id`, such as npm:my-server")
	flags.BoolVar(&c.json, "json", false, "print the summary as JSON")
	flags.BoolVar(&c.verbose, "verbose", false, "print every problem")
	return cmd
}

func (c *crawlCommand) run(cmd *cobra.Command, args []string) error {
	options, err := c.options()
	if err != nil {
		return err
	}
	targets, err := crawlTargets(args, cmd.ArgsLenAtDash())
	if err != nil {
		return err
	}
	if options.ID != "" && (len(targets) > 1 || !strings.Contains(options.ID, ":")) {
		return usageErrorf("--record-id is for one source, and is a scheme and a name, such as local:my-server")
	}
	if c.probe {
		if options.Sandbox, err = c.backend.find(cmd.Context()); err != nil {
			return err
		}
	}
	store, err := openCatalog(cmd)
	if err != nil {
		return err
	}
	defer store.Close()

	// A crawl keeps little and discards much, so by default the collector would run all the time.
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetGCPercent(400)
		debug.SetMemoryLimit(int64(runtime.GOMAXPROCS(0)) * 192 << 20)
	}
	began, display := time.Now(), crawler.NewDisplay(cmd.ErrOrStderr(), c.verbose)
	run, err := crawler.New(store, options).Crawl(cmd.Context(), targets, display)
	display.Close()
	if cmd.Context().Err() != nil {
		return errors.New("the crawl was stopped; run the same command to carry on")
	} else if err != nil {
		return err
	}
	if err := c.report(cmd, store, run, time.Since(began)); err != nil {
		return err
	}
	if !c.probe && !c.json {
		c.offerProbe(cmd.Context(), cmd.OutOrStdout(), store, targets)
	}
	if run.Failures == 0 {
		return nil
	}
	return fmt.Errorf("the crawl had %s; all that could be read is stored", plain.Count(run.Failures, "failure"))
}

// crawlTargets reads the arguments, of which those from dash on, if it is not negative, are a command.
func crawlTargets(args []string, dash int) (targets []source.Target, err error) {
	sources := args
	if dash >= 0 {
		sources = args[:dash]
	} else if len(args) == 0 {
		sources = []string{string(source.Starter)}
	}
	for _, text := range sources {
		target, err := source.ParseTarget(text)
		if err != nil {
			return nil, usageErrorf("%w", err)
		}
		targets = append(targets, target)
	}
	if dash == len(args) {
		return nil, usageErrorf("a command must follow --")
	} else if dash >= 0 {
		targets = append(targets, source.Target{Kind: source.Command, Argv: args[dash:]})
	}
	return targets, nil
}

func (c *crawlCommand) report(cmd *cobra.Command, store *catalogdb.Catalog, run crawldb.Run, took time.Duration) error {
	stats, err := store.Stats(cmd.Context())
	if err != nil {
		return err
	}
	if c.json {
		return json.NewEncoder(cmd.OutOrStdout()).Encode(struct {
			crawldb.Run
			Servers int `json:"servers"`
			Tools   int `json:"tools"`
		}{run, stats.Servers, stats.Tools})
	}
	effect := "Nothing changed."
	if run.Added+run.Updates+run.Removed > 0 {
		effect = fmt.Sprintf("%s added, %s, %s removed.", plain.Count(run.Added, "server"), plain.Count(run.Updates, "update"), plain.Number(run.Removed))
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "Crawled in %v: %s.\n%s The catalog has %s and %s.\n",
		took.Round(10*time.Millisecond), crawler.Outcomes(run), effect, plain.Count(stats.Servers, "server"), plain.Count(stats.Tools, "tool"))
	for _, d := range run.Directories {
		if d.Partial && d.Listed > 0 && err == nil {
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s was %s.\n", plain.Line(d.Source), source.Coverage(d).Shortfall())
		}
	}
	return err
}
