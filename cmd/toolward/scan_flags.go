package main

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/crawler"
	"github.com/toolward/toolward/crawler/extract"
	"github.com/toolward/toolward/crawler/source"
	"github.com/toolward/toolward/db/catalogdb"
	"github.com/toolward/toolward/internal/client/clientconfig"
	"github.com/toolward/toolward/internal/client/enrol"
	"github.com/toolward/toolward/internal/client/launch"
	"github.com/toolward/toolward/internal/client/scan"
	"github.com/toolward/toolward/internal/text/plain"
)

// surveyFlags say how the commands that read clients' configs learn what their servers' tools are.
type surveyFlags struct {
	hosted      scan.Hosted
	crawl, live bool
	crawling    crawlFlags
}

func (f *surveyFlags) add(flags *pflag.FlagSet) {
	flags.StringVar(&f.hosted.URL, "catalog", "", "look servers up in the catalog at this `URL`, which is sent only their identifiers")
	flags.StringVar(&f.hosted.Key, "catalog-key", "", "licence `key` for that catalog; safer in TOOLWARD_CATALOG_KEY")
	flags.BoolVar(&f.crawl, "crawl", false, "download the npm and PyPI packages that the catalog lacks, and read them without running them")
	flags.BoolVar(&f.live, "live", false, "start or contact the servers, as their client would, and ask them for their tools")
	f.crawling.addPackages(flags)
}

// readConfigs reads the named files, folders or standard input, or else every config that can be found.
func readConfigs(cmd *cobra.Command, machine clientconfig.Machine, paths []string) (files []*clientconfig.File, err error) {
	var locations []clientconfig.Location
	if len(paths) == 0 {
		locations = clientconfig.Existing(append(machine.Discover(), machine.Plugins()...))
	}
	for _, path := range paths {
		if path == "-" {
			files = append(files, clientconfig.Read(clientconfig.Location{Path: "standard input", Client: clientconfig.Other}, cmd.InOrStdin()))
		} else if found := machine.Locate(path); len(found) > 0 {
			locations = append(locations, found...)
		} else {
			return nil, fmt.Errorf("the folder %s holds no client's config", path)
		}
	}
	for i, l := range locations {
		if !slices.Contains(locations[:i], l) {
			files = append(files, clientconfig.Open(l))
		}
	}
	return files, nil
}

// A survey is one run of the surveyFlags.
type survey struct {
	surveyFlags
	cmd     *cobra.Command
	ask     *asker
	options crawler.Options
	store   *catalogdb.Catalog
	scanner scan.Scanner
}

// begin checks the flags and opens the catalog. The caller closes the survey's store.
func (f surveyFlags) begin(cmd *cobra.Command, machine clientconfig.Machine) (s *survey, err error) {
	s = &survey{surveyFlags: f, cmd: cmd, ask: newAsker(cmd)}
	if s.options, err = f.crawling.options(); err != nil {
		return nil, err
	}
	if u, err := url.Parse(f.hosted.URL); f.hosted.URL != "" && (err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https") {
		return nil, usageErrorf("--catalog must be an http:// or https:// URL")
	}
	if s.store, err = openCatalog(cmd); err != nil {
		return nil, err
	}
	enrolment, _ := enrol.Open(enrolmentPath()) // without one, no enrolled gateway's policy is known
	s.scanner = scan.Scanner{Catalog: s.store, Machine: &machine, Recorded: protectRecords().Wrote, Extract: extractSource, Governed: governed(enrolment)}
	if f.hosted.URL != "" {
		f.hosted.Client = &http.Client{Timeout: s.options.Timeout}
		s.scanner.Catalog = scan.Either{First: f.hosted, Second: s.store}
	}
	return s, nil
}

func extractSource(ctx context.Context, s launch.Source) (*catalog.Snapshot, []string, error) {
	found, err := source.ExtractProgram(ctx, s.Root, extract.Program{Path: s.File, Function: s.Function})
	return source.Snapshot(found), found.Notes, err
}

// report scans the named configs, or else all that can be found.
func (f surveyFlags) report(cmd *cobra.Command, paths []string) (*scan.Report, *survey, error) {
	machine := clientconfig.ThisMachine()
	s, err := f.begin(cmd, machine)
	if err != nil {
		return nil, nil, err
	}
	defer s.store.Close()
	files, err := readConfigs(cmd, machine, paths)
	if err != nil {
		return nil, nil, err
	}
	servers := s.scanner.Servers(cmd.Context(), files)
	if err := s.learn(servers); err != nil {
		return nil, nil, err
	}
	return s.scanner.Report(files, servers, time.Now()), s, nil
}

// learn crawls and asks as the flags say. If neither flag is given, it offers a person each for what is still not known.
func (s *survey) learn(servers []*scan.Server) error {
	ctx := s.cmd.Context()
	offer := s.ask.atTerminal && !s.cmd.Flag("crawl").Changed && !s.cmd.Flag("live").Changed
	unread := slices.DeleteFunc(slices.Clone(servers), func(server *scan.Server) bool { return server.Crawlable() == "" })
	if s.crawl || offer && s.offer(unread, "Download these packages and read their code? Nothing is run.") {
		s.crawl = true
		if err := s.crawlPackages(unread); err != nil {
			return err
		}
	}
	if !s.live {
		servers = slices.DeleteFunc(slices.Clone(servers), func(server *scan.Server) bool { return server.Complete() || !server.Askable() })
	}
	if s.live || offer && s.offer(servers, "Start or contact these servers, as their client would, and ask for their tools? This runs their commands, with no sandbox.") {
		s.live = true
		scan.Live{Machine: *s.scanner.Machine, Timeout: s.options.Timeout, SignedIn: signedInClient}.Ask(ctx, servers)
	}
	return ctx.Err()
}

func (s *survey) offer(servers []*scan.Server, question string) bool {
	if len(servers) == 0 {
		return false
	}
	fmt.Fprintf(s.ask.out, "The tools of %s are not known, or not all of them:\n", plain.Count(len(servers), "server"))
	for _, server := range servers {
		fmt.Fprintln(s.ask.out, " ", plain.Line(fmt.Sprintf("%s: %s (%s:%d)", server.Name, server.Launches, server.Config, server.Line)))
	}
	return s.ask.agrees(s.cmd.Context(), question)
}

func (s *survey) crawlPackages(servers []*scan.Server) error {
	var packages []string
	for _, server := range servers {
		if _, err := source.ParsePackage(server.Crawlable()); err == nil && !slices.Contains(packages, server.Crawlable()) {
			packages = append(packages, server.Crawlable())
		}
	}
	if len(packages) > 0 {
		display := crawler.NewDisplay(s.cmd.ErrOrStderr(), false)
		_, err := crawler.New(s.store, s.options).Packages(s.cmd.Context(), packages, display)
		if display.Close(); err != nil {
			return err
		}
	}
	s.scanner.Crawled(s.cmd.Context(), servers)
	return nil
}
