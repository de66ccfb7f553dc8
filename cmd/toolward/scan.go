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
	"github.com/toolward/toolward/internal/client/scan"
	"github.com/toolward/toolward/internal/text/plain"
	pages "github.com/toolward/toolward/templates/site"
)

type scanFlags struct {
	surveyFlags
	json, sarif, html     bool
	history, requireKnown bool
	failOn, waivers       string
}

func newScanCommand() *cobra.Command {
	var f scanFlags
	cmd := &cobra.Command{
		Use:   "scan [CONFIG...]",
		Short: "Report on the MCP servers in your clients' configs",
		Long: `Report on the MCP servers in your clients' configs.

It finds the configs of Claude Desktop, Claude Code, Cursor, VS Code, Windsurf, Codex,
Gemini CLI, Zed, OpenCode, Cline and Kiro, with their plugins, or takes files, project
folders or - for standard input. It reads the source of a server that is on the disk.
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
	flags.StringVar(&f.waivers, "waivers", "", "do not fail on the findings that this `file` accepts; see \"toolward waive\"")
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
	var waivers *scan.Waivers
	if f.waivers != "" {
		if waivers, err = readWaivers(f.waivers, time.Now()); err != nil {
			return err
		}
	}
	report, s, err := f.report(cmd, args)
	if err != nil {
		return err
	}
	if f.history {
		if err := scan.History(filepath.Join(xdg.DataHome, "toolward", "scans")).Compare(report); err != nil {
			fmt.Fprintln(cmd.ErrOrStderr(), "Note:", plain.Line(err.Error()))
		}
	}
	if waivers != nil {
		waivers.Apply(report)
	}
	if err := f.print(cmd, report, s.scanner.Machine.Dir); err != nil {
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

// unreadable returns the fault of the first config that has one.
func unreadable(report *scan.Report) error {
	for _, c := range report.Configs {
		if c.Error != "" {
			return fmt.Errorf("%s: %s", c.Path, c.Error)
		}
	}
	return nil
}

func (f *scanFlags) verdict(report *scan.Report, threshold catalog.Risk) error {
	switch sum := report.Summary; {
	case sum.UnreadableConfigs > 0:
		return unreadable(report)
	case sum.Failed > 0:
		return fmt.Errorf("%s could not be scanned", plain.Count(sum.Failed, "server"))
	case f.failOn != "" && report.Reaches(threshold):
		err := fmt.Errorf("a risk or a finding is at or above %s", threshold)
		if risky := report.Risky(threshold); len(risky) > 0 && (len(report.Findings) == 0 || report.Findings[0].Severity.Rank() < threshold.Rank()) {
			err = fmt.Errorf(`%w: the risk of %s is %s; run "toolward protect", or accept it with "toolward waive --finding server-risk"`, err, risky[0].Name, risky[0].Risk)
		}
		return exitError{exitThreshold, err}
	case f.requireKnown && slices.ContainsFunc(report.Servers, func(s *scan.Server) bool { return !s.Disabled && !s.Complete() }):
		return errors.New("not every server's tools are known")
	}
	return nil
}
