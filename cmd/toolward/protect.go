package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/adrg/xdg"
	"github.com/spf13/cobra"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/client/clientconfig"
	"github.com/toolward/toolward/internal/client/launch"
	"github.com/toolward/toolward/internal/client/protect"
	"github.com/toolward/toolward/internal/client/scan"
	"github.com/toolward/toolward/policy/recommend"
)

type protectFlags struct {
	surveyFlags
	recommend                          recommendFlags
	sandbox                            sandboxFlags
	only                               []string
	policyDir, program                 string
	console, machine                   string
	undo, observe, native, yes, dryRun bool
}

func newProtectCommand() *cobra.Command {
	var f protectFlags
	cmd := &cobra.Command{
		Use:   "protect [CONFIG...]",
		Short: "Put a gateway and a policy in front of your clients' MCP servers",
		Long: `Put a gateway and a policy in front of your clients' MCP servers.

It writes a recommended policy for each server, shows how the
config would change, asks, and keeps a backup. --undo restores the original entries.
With --console it also enrols the machine in your organization, after one sign-in.`,
		Example: `  toolward protect --crawl
  toolward protect ~/.cursor/mcp.json --only github --observe
  toolward protect --console https://tools.example.com
  toolward protect --undo`,
		RunE: f.run,
	}
	flags := cmd.Flags()
	f.add(flags)
	f.sandbox.add(flags)
	flags.BoolVarP(&f.yes, "yes", "y", false, "do not ask before writing")
	flags.BoolVar(&f.dryRun, "dry-run", false, "show what would change, and write nothing")
	flags.BoolVar(&f.undo, "undo", false, "restore the original entries")
	flags.BoolVar(&f.observe, "observe", false, "log what the policies would deny, and block nothing")
	flags.BoolVar(&f.native, "native", false, "print the clients' own deny rules instead, and write nothing")
	flags.StringArrayVar(&f.only, "only", nil, "only the server with this `name` (repeatable)")
	flags.StringVar(&f.recommend.profile, "profile", string(recommend.Guarded), "`name` of the profile: guarded, baseline, supervised or read-only")
	flags.StringArrayVar(&f.recommend.roots, "root", nil, "confine path arguments to this `folder` (repeatable; default: the folders among a server's arguments)")
	flags.StringVar(&f.recommend.dailyCap, "daily-cap", "", "with supervised: the `amount` that a server's Financial tools may move in a day")
	flags.StringVar(&f.policyDir, "policy-dir", "", "`folder` for the policies (default: in your configuration directory)")
	flags.StringVar(&f.program, "program", "", "the `command` by which clients start Toolward (default: this program's path)")
	flags.StringVar(&f.console, "console", "", "enrol this machine in the console at this `URL`")
	flags.StringVar(&f.machine, "machine", "", "with --console: this machine's `name` on the fleet page (default: its host name)")
	return cmd
}

func (f *protectFlags) run(cmd *cobra.Command, args []string) error {
	options, err := f.options(cmd, args)
	if err != nil {
		return err
	}
	enrolment, err := f.enrolment()
	if err != nil {
		return err
	}
	files, err := readConfigs(cmd, options.Machine, args)
	if err != nil {
		return err
	} else if len(files) == 0 {
		return errors.New("no client's config was found; name one")
	} else if err := f.checkNames(files); err != nil {
		return err
	}
	if f.undo {
		// A client may start its gateways without the variable that moves the data folder.
		usualData := filepath.Join(options.Machine.Home, ".local", "share", "toolward")
		err := f.carryOut(cmd, newAsker(cmd), files, options, func(file *clientconfig.File) (*protect.Plan, error) {
			return protect.Undo(file, f.chosen, options.Records, usualData)
		})
		if enrolment != nil && !f.dryRun {
			err = errors.Join(err, f.leave(cmd, enrolment))
		}
		return err
	}
	s, err := f.begin(cmd, options.Machine)
	if err != nil {
		return err
	}
	defer s.store.Close()
	servers := slices.DeleteFunc(s.scanner.Servers(cmd.Context(), files), func(s *scan.Server) bool { return !f.chosen(s.Name) })
	// A server that is already behind a gateway needs no new policy, and so need not be started.
	if err := s.learn(slices.DeleteFunc(slices.Clone(servers), func(s *scan.Server) bool { return s.Claimed != nil && !f.native })); err != nil {
		return err
	}
	if f.native {
		return printNative(cmd, files, servers, options)
	} else if s.live {
		noteSignIns(cmd.Context(), servers, options.Machine)
	}
	if enrolment != nil {
		return f.protectEnrolled(s, enrolment, files, servers, options)
	}
	return f.protectAll(s, files, servers, options)
}

func (f *protectFlags) protectAll(s *survey, files []*clientconfig.File, servers []*scan.Server, options protect.Options) error {
	return f.carryOut(s.cmd, s.ask, files, options, func(file *clientconfig.File) (*protect.Plan, error) {
		return protect.Protect(file, slices.DeleteFunc(slices.Clone(servers), func(s *scan.Server) bool { return s.File != file }), options)
	})
}

func (f *protectFlags) chosen(name string) bool {
	return len(f.only) == 0 || slices.Contains(f.only, name)
}

func (f *protectFlags) checkNames(files []*clientconfig.File) error {
	for _, name := range f.only {
		if !slices.ContainsFunc(files, func(file *clientconfig.File) bool {
			return file.Err != nil || slices.ContainsFunc(file.Entries, func(e clientconfig.Entry) bool { return e.Name == name })
		}) {
			return usageErrorf("--only: there is no server named %q", name)
		}
	}
	return nil
}

func (f *protectFlags) options(cmd *cobra.Command, args []string) (o protect.Options, err error) {
	switch {
	case f.undo && (f.observe || f.native || f.sandbox.enabled), f.native && (f.observe || f.sandbox.enabled):
		return o, usageErrorf("--undo and --native go with neither each other, --observe nor --sandbox")
	case f.native && f.console != "":
		return o, usageErrorf("--native writes nothing, and so cannot enrol this machine; leave out --console")
	case slices.Contains(args, "-") && !f.native:
		return o, usageErrorf("standard input cannot be rewritten; name a file")
	case f.sandbox.enabled && f.live:
		fmt.Fprintln(cmd.ErrOrStderr(), "Note: --live starts each server once outside the sandbox, as your client has done so far.")
	}
	if err := f.sandbox.check([]string{"a server"}); err != nil {
		return o, err
	}
	o = protect.Options{Machine: clientconfig.ThisMachine(), Records: protectRecords(), Observe: f.observe}
	if f.native && !cmd.Flag("profile").Changed { // a client's own rules cannot judge a call by its effects
		f.recommend.profile = string(recommend.Baseline)
	}
	if o.Recommend, err = f.recommend.options(); err != nil {
		return o, err
	}
	if o.PolicyDir, err = filepath.Abs(cmp.Or(f.policyDir, filepath.Join(xdg.ConfigHome, "toolward", "policies"))); err != nil {
		return o, err
	}
	// A client starts the gateway with an environment of its own. A URL may hold a password, and so is not written down.
	if location := databaseLocation(cmd); !db.IsURL(location) {
		if o.DB, err = filepath.Abs(location); err != nil {
			return o, err
		}
	}
	o.SignedIn = func(address string) bool {
		client, err := signedInClient(cmd.Context(), address)
		return client != nil && err == nil
	}
	if f.sandbox.enabled {
		o.Sandbox = func(s *scan.Server, variables, folders []string) (flags, notes []string, err error) {
			return f.isolate(cmd.Context(), o, s, variables, folders)
		}
	}
	if o.Program = cmp.Or(f.program, ownPath()); !f.undo && !f.native && !launch.IsToolward(o.Program) {
		return o, usageErrorf(`a protected entry is known by a command whose name starts with "toolward", which %q does not; rename it, or give --program`, o.Program)
	} else if path, err := exec.LookPath(f.program); (err == nil || errors.Is(err, exec.ErrDot)) && !launch.IsBuild(path) {
		return o, usageErrorf("--program: %s is not Toolward", path)
	}
	return o, nil
}

func protectRecords() protect.Records {
	return protect.Records(filepath.Join(xdg.DataHome, "toolward", "backups"))
}

// ownPath prefers the path on PATH, which outlasts an upgrade, to the file that it leads to.
func ownPath() string {
	self, err := os.Executable()
	if err != nil {
		return "toolward"
	}
	onPath, _ := exec.LookPath("toolward") // Stat fails if there is none
	a, errA := os.Stat(self)
	b, errB := os.Stat(onPath)
	if errA == nil && errB == nil && os.SameFile(a, b) && filepath.IsAbs(onPath) {
		return onPath
	}
	return self
}
