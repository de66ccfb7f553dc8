package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/adrg/xdg"
	"github.com/spf13/cobra"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/client/clientconfig"
	"github.com/toolward/toolward/internal/client/scan"
	"github.com/toolward/toolward/internal/text/plain"
	pages "github.com/toolward/toolward/templates/site"
)

type scanFlags struct {
	surveyFlags
	json, sarif, html     bool
	history, requireKnown bool
	failOn                string
}

func newScanCommand() *cobra.Command {
	var f scanFlags
	cmd := &cobra.Command{
		Use:   "scan [CONFIG...]",
		Short: "Report on the MCP servers in your clients' configs",
		Long: `Report on the MCP servers in your clients' configs.

It finds the configs of Claude Desktop, Claude Code, Cursor, VS Code, Windsurf, Codex,
Gemini CLI and Zed, or takes files, project folders or - for standard input.
Unless you ask, it starts nothing and contacts nobody. It prints no secret.`,
		Example: `  toolward scan --crawl
  toolward scan .mcp.json --sarif --fail-on high > mcp.sarif`,
		RunE: f.run,
	}
	flags := cmd.Flags()
	f.add(flags)
	flags.BoolVar(&f.json, "json", false, "print the report as JSON")
	flags.BoolVar(&f.sarif, "sarif", false, "print the report as SARIF 2.1.0")
	flags.BoolVar(&f.html, "html", false, "print the report as one self-contained HTML page")
	flags.StringVar(&f.failOn, "fail-on", "", "exit with status 3 if a risk or a finding reaches this `level`: low, medium, high or critical")
	flags.BoolVar(&f.requireKnown, "require-known", false, "exit with status 1 unless every enabled server's whole list of tools is known")
	flags.BoolVar(&f.history, "history", true, "compare with the last scan, and remember this one")
	return cmd
}

func (f *scanFlags) run(cmd *cobra.Command, args []string) error {
	threshold, err := catalog.ParseRisk(f.failOn)
	if f.failOn != "" && (err != nil || threshold == catalog.RiskUnknown) {
		return usageErrorf("--fail-on must be low, medium, high or critical, not %q", f.failOn)
	} else if f.json && (f.sarif || f.html) || f.sarif && f.html {
		return usageErrorf("choose one of --json, --sarif and --html")
	}
	machine := clientconfig.ThisMachine()
	s, err := f.begin(cmd, machine)
	if err != nil {
		return err
	}
	defer s.store.Close()
	files, err := readConfigs(cmd, machine, args)
	if err != nil {
		return err
	}
	servers := s.scanner.Servers(cmd.Context(), files)
	if err := s.learn(servers); err != nil {
		return err
	}
	report := s.scanner.Report(files, servers, time.Now())
	if f.history {
		if err := scan.History(filepath.Join(xdg.DataHome, "toolward", "scans")).Compare(report); err != nil {
			fmt.Fprintln(cmd.ErrOrStderr(), "Note:", plain.Line(err.Error()))
		}
	}
	if err := f.print(cmd, report, machine.Dir); err != nil {
		return err
	}
	s.advise(report)
	return f.verdict(report, threshold)
}

func (f *scanFlags) print(cmd *cobra.Command, report *scan.Report, dir string) error {
	switch out := cmd.OutOrStdout(); {
	case f.json:
		return report.WriteJSON(out)
	case f.sarif:
		return report.WriteSARIF(out, dir)
	case f.html:
		return pages.ScanFile(report).Render(cmd.Context(), out)
	default:
		return report.WriteText(out)
	}
}

// advise names the next way to learn what is still not known.
func (s *survey) advise(report *scan.Report) {
	switch cmd := s.cmd; {
	case len(report.Configs) == 0:
		fmt.Fprintln(cmd.ErrOrStderr(), "No client's config was found. Name one: toolward scan FILE")
	case !s.crawl && slices.ContainsFunc(report.Servers, func(server *scan.Server) bool { return server.Crawlable() != "" }):
		fmt.Fprintln(cmd.ErrOrStderr(), "To judge the rest: --crawl reads packages without running them, and --live asks the servers themselves.")
	case !s.live && slices.ContainsFunc(report.Servers, func(server *scan.Server) bool { return !server.Complete() && server.Askable() }):
		fmt.Fprintln(cmd.ErrOrStderr(), "To judge the rest: --live asks the servers themselves.")
	}
}

func (f *scanFlags) verdict(report *scan.Report, threshold catalog.Risk) error {
	switch sum := report.Summary; {
	case sum.UnreadableConfigs > 0:
		c := report.Configs[slices.IndexFunc(report.Configs, func(c scan.Config) bool { return c.Error != "" })]
		return fmt.Errorf("%s: %s", c.Path, c.Error)
	case sum.Failed > 0:
		return fmt.Errorf("%s could not be scanned", plain.Count(sum.Failed, "server"))
	case f.failOn != "" && report.Reaches(threshold):
		return exitError{exitThreshold, fmt.Errorf("a risk or a finding is at or above %s", threshold)}
	case f.requireKnown && slices.ContainsFunc(report.Servers, func(s *scan.Server) bool { return !s.Disabled && !s.Complete() }):
		return errors.New("not every server's tools are known")
	}
	return nil
}
