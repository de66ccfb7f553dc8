package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/toolward/toolward/db/ledgerdb"
	"github.com/toolward/toolward/db/statedb"
	"github.com/toolward/toolward/gateway"
	"github.com/toolward/toolward/internal/guard/ownfiles"
	"github.com/toolward/toolward/internal/mcp/transport"
)

// localGrant is the caller's name unless --grant gives another.
const localGrant = "local"

// A standalone is a gateway being put together, for its parts to adjust.
type standalone struct {
	cmd    *cobra.Command
	config gateway.Config // its Upstream is made last, from command or remote

	argv    []string                  // the server's command line; empty with --upstream
	command func() (*exec.Cmd, error) // makes the server's process; nil with --upstream
	remote  *transport.Remote         // nil for a local server

	recordsRemotely bool // its records go over the network
	consoleGrace    time.Duration

	own     ownfiles.Installation // where Toolward's own files are
	state   *statedb.Store
	tasks   []func(context.Context, *gateway.Gateway) // run in the background until the gateway has stopped
	closers []func() error                            // run after that, last first
}

// A gatewayPart declares its flags and returns the function that applies them. Parts are applied after
// the upstream is known. One that sets config.Authenticate stands in for --policy.
type gatewayPart func(*pflag.FlagSet) (apply func(context.Context, *standalone) error)

// gatewayParts are the optional features of "gateway", a file each.
var gatewayParts = []gatewayPart{consoleLinkPart, headerVariablesPart, loginPart, sandboxPart, countersPart[*standalone]}

type gatewayFlags struct {
	policy, grant, agent string
	enrolment            string
	observe, notify      bool
	retention            time.Duration
	upstream             upstreamFlags
	front                frontFlags
}

func newGatewayCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "gateway --policy FILE [flags] (--upstream URL | -- CMD...)",
		Short: "Enforce a policy in front of an MCP server",
		Long: `Enforce a policy in front of an MCP server.

The gateway speaks stdio, or HTTP at /mcp with --listen. It records every decision
(see "toolward log") and reloads the policy when its file changes.`,
		Example: `  toolward gateway --policy policy.json -- npx -y @modelcontextprotocol/server-memory
  toolward gateway --policy policy.json --listen 127.0.0.1:8931 --upstream https://example.com/mcp`,
		DisableFlagsInUseLine: true,
	}
	s, f := &standalone{cmd: cmd}, new(gatewayFlags)
	f.declare(cmd.Flags(), &s.config)
	var parts []func(context.Context, *standalone) error
	for _, part := range gatewayParts {
		parts = append(parts, part(cmd.Flags()))
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		defer func() {
			for _, closer := range slices.Backward(s.closers) {
				err = errors.Join(err, closer())
			}
		}()
		if err := s.assemble(cmd.Context(), f, args, parts); err != nil {
			return err
		}
		return s.run(cmd.Context(), &f.front)
	}
	return cmd
}

func (f *gatewayFlags) declare(flags *pflag.FlagSet, config *gateway.Config) {
	flags.Func("policy", "policy `file` to enforce", f.setPolicy)
	flags.StringVar(&config.Server, "name", "", "the server's `name` in counters and the log (default: from its command or URL)")
	flags.StringVar(&f.grant, "grant", localGrant, "the caller's `name` in counters and the log")
	flags.StringVar(&f.agent, "agent", "", "the `name` of the memory that this gateway shares with the agent's other gateways (default: the grant's)")
	flags.StringVar(&f.enrolment, "enrolment", "", "the `file` of this machine's enrolment in a console, as \"protect --console\" writes it")
	flags.BoolVar(&f.observe, "observe", false, "log what the policy would deny, and let it through")
	flags.BoolVar(&config.Elicit, "elicit", false, "let a person approve any call in their own client (default: only those that a rule on effects asks about)")
	flags.BoolVar(&f.notify, "notify", true, "over stdio, raise a desktop notification when a call waits for approval outside the client")
	flags.BoolVar(&config.RecordValues, "log-values", false, "record the values of arguments, not only their names")
	f.retention = ledgerdb.DefaultRetention
	flags.Var((*span)(&f.retention), "retention", "how long to keep this server's log; 0 is for ever")
	f.upstream.declare(flags)
	f.front.declare(flags, config)

	limits := &config.Limits
	*limits = gateway.DefaultLimits()
	flags.Var((*byteSize)(&limits.MaxSize), "max-message-size", "the largest message, either way")
	flags.IntVar(&limits.MaxInFlight, "max-in-flight", limits.MaxInFlight, "the most requests in flight in one session")
	flags.IntVar(&limits.MaxSessions, "max-sessions", limits.MaxSessions, "the most open HTTP sessions")
	flags.Var((*span)(&limits.Timeout), "call-timeout", "how long the server may take to answer")
	flags.Var((*span)(&limits.IdleTimeout), "idle-timeout", "how long an unused HTTP session is kept")
	flags.Var((*span)(&limits.ApprovalExpiry), "approval-timeout", "how long a request for approval stays open")
	flags.Var((*span)(&limits.ApprovalWait), "approval-wait", "how long one call waits for approval, before the agent is told to repeat it; keep it under the client's timeout")
}

// setPolicy refuses a second file, since letting the last one win would drop rules unnoticed.
func (f *gatewayFlags) setPolicy(path string) error {
	if f.policy != "" {
		return errors.New(`a gateway takes one policy; "toolward policy merge" combines several`)
	}
	if f.policy = path; strings.HasPrefix(path, "~/") { // a client starts the gateway with no shell
		home, err := os.UserHomeDir()
		f.policy = home + path[1:]
		return err
	}
	return nil
}

func (s *standalone) assemble(ctx context.Context, f *gatewayFlags, args []string, parts []func(context.Context, *standalone) error) (err error) {
	if err := f.front.service.apply(s.cmd.ErrOrStderr()); err != nil {
		return err
	}
	s.config.Log = f.front.service.Log
	s.config.SoleGrant = true
	if l := s.config.Limits; l.MaxInFlight < 1 || l.MaxSessions < 1 || min(l.Timeout, l.IdleTimeout, l.ApprovalExpiry, l.ApprovalWait) <= 0 {
		return usageErrorf("limits and timeouts must be greater than zero")
	}
	if err := errors.Join(f.upstream.apply(s, args), f.front.check(&s.config)); err != nil {
		return err
	}
	if s.state, err = openCountingState(s.cmd, s.config.Log); err != nil {
		return err
	}
	s.closers = append(s.closers, s.state.Close)
	s.config.Ledger, s.config.Approvals = s.state, s.state
	s.config.ApprovalPlace = "at `" + suggestedCommand(s.cmd, "approvals") + "` in a terminal"
	s.config.Instance = fmt.Sprintf("%q", append([]string{absolutePath("."), f.upstream.url}, args...))
	s.guardFiles(f)
	for _, apply := range parts {
		if err := apply(ctx, s); err != nil {
			return err
		}
	}
	if f.enrolment != "" {
		if err := s.followEnrolment(ctx, f); err != nil {
			return err
		}
	} else if s.config.Authenticate == nil {
		if err := s.usePolicyFile(f); err != nil {
			return err
		}
	}
	s.tasks = append(s.tasks, func(ctx context.Context, _ *gateway.Gateway) {
		s.state.KeepPruning(ctx, ledgerdb.Retention{Keep: f.retention, Standalone: s.config.Server}, s.config.Log)
	})
	s.reviewDefinitions(f)
	s.keepMemory(f)
	f.front.requireToken(&s.config)
	s.recordsRemotely = s.config.Ledger != s.state || s.state.IsShared()
	f.front.observe(s)
	traces, err := f.front.service.traces(ctx, f.front.listen != "")
	if err != nil {
		return err
	}
	s.config.Ledger, s.closers = traces.Ledger(s.config.Ledger), append(s.closers, func() error { traces.Close(); return nil })
	if s.remote != nil {
		s.config.Upstream = *s.remote
	} else {
		s.config.Upstream = transport.Child{Command: s.command, MaxSize: s.config.MaxSize}
	}
	return nil
}

func (s *standalone) usePolicyFile(f *gatewayFlags) error {
	if f.policy == "" {
		return usageErrorf(`name a policy with --policy; "toolward policy recommend" writes one`)
	}
	file, err := gateway.OpenPolicyFile(f.policy)
	if err != nil {
		return err
	}
	s.config.Authenticate = func(context.Context, string) (gateway.Caller, error) {
		return gateway.Caller{Grant: cmp.Or(f.grant, localGrant), Policy: file.Policy(), Observe: f.observe}, nil
	}
	s.askThePerson(f, file)
	s.tasks = append(s.tasks, func(ctx context.Context, g *gateway.Gateway) { file.Watch(ctx, s.config.Log, g.Refresh) })
	if f.observe {
		s.config.Log.Warn("observing only: the policy blocks nothing")
	}
	return nil
}

func (s *standalone) run(ctx context.Context, front *frontFlags) error {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(200) // the live heap is so small that the default collects every few hundred calls
	}
	g := gateway.New(s.config)
	background, stop := context.WithCancel(context.WithoutCancel(ctx))
	var tasks sync.WaitGroup
	defer tasks.Wait()
	defer stop()
	for _, task := range s.tasks {
		tasks.Go(func() { task(background, g) })
	}
	if front.listen != "" {
		return listenGateway(ctx, g, front)
	}
	return pipeGateway(ctx, g, s.input(), s.cmd.OutOrStdout())
}
