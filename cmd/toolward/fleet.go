package main

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/adrg/xdg"
	"github.com/spf13/cobra"

	"github.com/toolward/toolward/internal/client/clientconfig"
	"github.com/toolward/toolward/internal/client/enrol"
	"github.com/toolward/toolward/internal/client/protect"
	"github.com/toolward/toolward/internal/client/scan"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/text/plain"
)

func enrolmentPath() string { return filepath.Join(xdg.DataHome, "toolward", "enrolment.json") }

func newFleetStatusCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "status",
		Short: "Report this machine's servers to its console, and show where each stands",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			e, err := enrol.Open(enrolmentPath())
			if err != nil {
				return err
			}
			return reportAndShow(cmd, e, nil)
		},
	}
}

func newFleetRequestCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "request SERVER",
		Short: "Ask your organization to approve a server",
		Long: `Ask your organization to approve a server.

Give its name in one of your clients' configs, or its identifier: a package such as
npm:name, or a URL. "toolward fleet status" shows the answer.`,
		Example: `  toolward fleet request npm:@modelcontextprotocol/server-memory --reason "Notes between sessions"`,
		Args:    cobra.ExactArgs(1),
	}
	reason := cmd.Flags().String("reason", "", "`text` that tells the admin what you need it for")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		e, err := enrol.Open(enrolmentPath())
		if err != nil {
			return err
		}
		identifier, err := requestedServer(e, args[0])
		if err != nil {
			return err
		}
		l, err := e.Request(cmd.Context(), identifier, *reason)
		if err != nil {
			return err
		} else if l.Status == team.Approved {
			fmt.Fprintln(cmd.OutOrStdout(), plain.Line(identifier), "is approved already.")
		} else {
			fmt.Fprintf(cmd.OutOrStdout(), "The request for %s waits for an admin. \"toolward fleet status\" shows the answer.\n", plain.Line(identifier))
		}
		return nil
	}
	return cmd
}

// requestedServer returns the identifier of the servers with a name, or else reads the text as one.
func requestedServer(e *enrol.Enrolment, text string) (string, error) {
	machine := clientconfig.ThisMachine()
	var named []string
	for _, file := range e.Files(machine) {
		for _, s := range (scan.Scanner{Machine: &machine}).Identify(file) {
			if id := enrol.Identifier(s, machine); s.Name == text && !slices.Contains(named, id) {
				named = append(named, id)
			}
		}
	}
	if len(named) > 1 {
		return "", usageErrorf("several servers have that name; give one of %s", plain.Line(strings.Join(named, ", ")))
	} else if len(named) == 1 {
		return named[0], nil
	} else if public := clientconfig.PublicURL(text); public != "" {
		text = public
	}
	identifier, err := team.ParseIdentifier(text)
	if err != nil {
		return "", usageErrorf("no server in your configs has that name. %w", err)
	}
	return identifier, nil
}

// takeInventory scans the machine's configs without starting, fetching or asking anything.
// What has just been learnt of some servers is used, and else the tools that a policy was written for.
func takeInventory(ctx context.Context, cmd *cobra.Command, e *enrol.Enrolment, learnt []*scan.Server) (team.Inventory, error) {
	store, err := openCatalogIn(ctx, cmd)
	if err != nil {
		return team.Inventory{}, err
	}
	defer store.Close()
	machine := clientconfig.ThisMachine()
	scanner := scan.Scanner{Catalog: store, Machine: &machine, Recorded: protectRecords().Wrote, Governed: governed(e)}
	files := e.Files(machine)
	servers := scanner.Servers(ctx, files)
	for i, s := range servers {
		if j := slices.IndexFunc(learnt, func(l *scan.Server) bool {
			return absolutePath(l.Config) == s.Config && l.Entry.Key() == s.Entry.Key() && l.Status == scan.Assessed
		}); j >= 0 {
			current := *learnt[j]
			current.File, current.Config, current.Entry, current.Gateway, current.Claimed = s.File, s.Config, s.Entry, s.Gateway, s.Claimed
			servers[i] = &current
		} else if s.Gateway != nil && s.Gateway.Policy != "" {
			snapshot, _ := recordedSnapshot(protect.ToolsPath(s.Path(machine, s.Gateway.Policy))) // without it, the server has no grade
			s.Recall(snapshot)
		}
	}
	return e.Inventory(scanner.Report(files, servers, time.Now()), machine), ctx.Err()
}

// governed returns a [scan.Scanner.Governed] for an enrolment, which may be nil.
func governed(e *enrol.Enrolment) func(*scan.Server) bool {
	if e == nil {
		return nil
	}
	standing, err := e.Standing()
	return func(s *scan.Server) bool {
		return err != nil || s.Gateway.Enrolment != e.Path || standing.Of(enrol.Identifier(s, clientconfig.ThisMachine())).ServerID != ""
	}
}

// reportAndShow sends the machine's inventory, and prints it beside the organization's list.
func reportAndShow(cmd *cobra.Command, e *enrol.Enrolment, learnt []*scan.Server) error {
	standing, err := e.Ask(cmd.Context())
	if err != nil {
		return err
	}
	v, err := takeInventory(cmd.Context(), cmd, e, learnt)
	if err != nil {
		return err
	} else if err := e.Report(cmd.Context(), v); err != nil {
		return err
	}
	out := cmd.OutOrStdout()
	fmt.Fprintln(out, plain.Line(fmt.Sprintf("This machine is enrolled in %s at %s, as %s.", e.Organization, e.Console, e.Person)))
	printInventory(out, v, &standing)
	for _, l := range standing.Servers {
		if l.Note != "" {
			fmt.Fprintln(out, plain.Line(fmt.Sprintf("Your request for %s was %s: %s", l.Identifier, l.Status, l.Note)))
		}
	}
	if slices.ContainsFunc(v.Servers, func(s team.Installed) bool { return standing.Status(s) != team.Approved }) {
		fmt.Fprintln(out, standing.Consequence(), `"toolward fleet request NAME" asks for one.`)
	}
	fmt.Fprintln(out, "The report that was sent is in", plain.Line(e.SentPath()))
	return nil
}

// printInventory shows each server's fields. With a standing, it adds what follows from that.
func printInventory(out io.Writer, v team.Inventory, standing *team.Standing) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\n  NAME\tCLIENT\tIDENTIFIER\tVERSION\tGRADE\tPROTECTION\tFINDINGS")
	for _, s := range v.Servers {
		protection := s.Protection.Phrase()
		if standing != nil {
			protection = standing.Protection(s).Phrase() + ", " + strings.ToLower(standing.Status(s).Phrase())
		}
		var findings []string
		for _, f := range s.Findings {
			findings = append(findings, fmt.Sprintf("%s (%s)", f.Rule, f.Severity))
		}
		cells := []string{s.Name, s.Client, s.Identifier, s.Version, string(s.Grade), protection, strings.Join(findings, ", ")}
		for i, cell := range cells {
			if cells[i] = plain.Line(cell); cell == "" {
				cells[i] = "-"
			}
		}
		fmt.Fprintln(table, " ", strings.Join(cells, "\t"))
	}
	table.Flush()
	if v.LeftOut > 0 {
		fmt.Fprintf(out, "  A report holds %d servers, which leaves out %d.\n", team.MaxInstalled, v.LeftOut)
	}
	fmt.Fprintln(out)
}
