package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/toolward/toolward/internal/client/clientconfig"
	"github.com/toolward/toolward/internal/client/enrol"
	"github.com/toolward/toolward/internal/client/launch"
	"github.com/toolward/toolward/internal/client/protect"
	"github.com/toolward/toolward/internal/client/scan"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/text/plain"
)

// enrolment returns the one that a run of "protect" works under, or nil. One that is yet to be made has no token.
func (f *protectFlags) enrolment() (*enrol.Enrolment, error) {
	e, err := enrol.Open(enrolmentPath())
	if err != nil && !errors.Is(err, enrol.ErrNotEnrolled) {
		return nil, err
	} else if f.console == "" || f.undo {
		return e, nil
	}
	console, err := enrol.ParseConsole(f.console)
	if err != nil {
		return nil, usageErrorf("--console: %w", err)
	}
	host, _ := os.Hostname() // without one, the machine is named after its system
	if f.machine, err = team.ParseName("", cmp.Or(f.machine, host, clientconfig.ThisMachine().OS)); err != nil {
		return nil, usageErrorf("--machine: %w", err)
	} else if e != nil && e.Console != console {
		return nil, fmt.Errorf(`this machine is enrolled at %s; run "toolward protect --undo" first`, e.Console)
	}
	return cmp.Or(e, &enrol.Enrolment{Console: console, Path: enrolmentPath()}), nil
}

// protectEnrolled is the rest of "protect" on a machine that is, or is to be, enrolled.
func (f *protectFlags) protectEnrolled(s *survey, e *enrol.Enrolment, files []*clientconfig.File, servers []*scan.Server, o protect.Options) error {
	cmd := s.cmd
	for _, file := range files {
		l := file.Location
		l.Path = absolutePath(l.Path)
		e.Cover(l)
	}
	if err := f.join(s, e, servers); err != nil {
		return err
	}
	o.Enrolment, o.Hosted = e.Path, e.Hosts
	if standing, err := e.Standing(); err == nil {
		o.Standing = func(s *scan.Server) []string { return standingNotes(standing, enrol.Identifier(s, o.Machine)) }
	}
	err := f.protectAll(s, files, servers, o)
	if f.dryRun {
		return err
	} else if reportErr := reportAndShow(cmd, e, servers); reportErr != nil && f.console == "" {
		fmt.Fprintln(cmd.ErrOrStderr(), "Note: the console was not told:", plain.Line(reportErr.Error()))
	} else {
		err = errors.Join(err, reportErr)
	}
	return err
}

// join makes sure that the machine is enrolled. If it is not, it shows what will be sent, asks, and has the person sign in.
func (f *protectFlags) join(s *survey, e *enrol.Enrolment, servers []*scan.Server) error {
	cmd, ctx := s.cmd, s.cmd.Context()
	if e.Token != "" && f.dryRun {
		return nil
	} else if e.Token != "" {
		if _, err := e.Ask(ctx); err == nil || f.console == "" { // a plain "protect" works without the console
			return e.Save()
		} else if !errors.Is(err, enrol.ErrEnded) {
			return err
		}
	}
	v, err := takeInventory(ctx, cmd, e, servers)
	if err != nil {
		return err
	}
	out := cmd.OutOrStdout()
	fmt.Fprintf(out, "%s will be sent this machine's name (%s), its system (%s), Toolward's version (%s),\nand this about its servers, now and whenever it changes:\n",
		e.Console, f.machine, v.System, v.Toolward)
	printInventory(out, v, nil)
	fmt.Fprint(out, `Their arguments, paths, variables, headers and URL queries are not sent, nor the text of a finding.
Only for a server that your organization manages, the console also gets its tools, the log of its calls,
and the arguments of a call that waits for approval, or of every call if an admin has chosen to record them.

`)
	if f.dryRun {
		return nil
	} else if !f.yes && !s.ask.agrees(ctx, "Enrol this machine?") {
		return errors.New("nothing was sent or changed, as nobody agreed to the enrolment; --yes does")
	}
	waiting, cancel := context.WithTimeoutCause(ctx, 10*time.Minute, errors.New("the sign-in was not finished within 10 minutes"))
	defer cancel()
	if err := e.SignIn(waiting, f.machine, func(link string) {
		fmt.Fprintf(cmd.ErrOrStderr(), "Open this link in a browser on this machine:\n%s\n\n", plain.Line(link))
	}); err != nil {
		return err
	}
	_, err = e.Ask(ctx)
	return err
}

// standingNotes says what the organization's list means for a server.
func standingNotes(standing team.Standing, identifier string) []string {
	switch l := standing.Of(identifier); {
	case l.ServerID != "":
		return []string{"Your organization manages it as " + l.Server + ", so the policy that your groups give is enforced instead of the local one."}
	case l.Status != team.Approved:
		return []string{"It is not approved. " + standing.Consequence()}
	}
	return nil
}

// leave follows an undo. It ends the enrolment if no gateway needs it any more, and otherwise reports what is left.
func (f *protectFlags) leave(cmd *cobra.Command, e *enrol.Enrolment) error {
	out := cmd.OutOrStdout()
	for _, file := range e.Files(clientconfig.ThisMachine()) {
		covered := slices.ContainsFunc(e.Configs, func(l clientconfig.Location) bool { return l.Path == file.Path })
		if file.Err != nil && covered || slices.ContainsFunc(file.Entries, func(entry clientconfig.Entry) bool {
			_, g := launch.Unwrap(entry)
			return g != nil && g.Enrolment == e.Path
		}) {
			fmt.Fprintln(out, "This machine stays enrolled, for the servers in", plain.Line(file.Path))
			if err := reportAndShow(cmd, e, nil); err != nil {
				fmt.Fprintln(cmd.ErrOrStderr(), "Note: the console was not told:", plain.Line(err.Error()))
			}
			return nil
		}
	}
	if err := e.Leave(cmd.Context()); err != nil {
		fmt.Fprintf(cmd.ErrOrStderr(), "Note: the fleet page lists this machine until you remove it there, as the console was not told: %s\n", plain.Line(err.Error()))
	}
	if err := e.Forget(); err != nil {
		return err
	}
	fmt.Fprintln(out, "This machine is no longer enrolled at", e.Console)
	return nil
}
