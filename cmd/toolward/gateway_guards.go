package main

import (
	"context"
	"net/url"
	"path/filepath"

	"github.com/toolward/toolward/internal/client/clientconfig"
	"github.com/toolward/toolward/internal/client/launch"
	"github.com/toolward/toolward/internal/guard/ownfiles"
	"github.com/toolward/toolward/internal/guard/review"
	"github.com/toolward/toolward/internal/localfs/realpath"
	"github.com/toolward/toolward/internal/netguard/addr"
)

// guardFiles tells the gateway how its server sees this machine's files, and keeps calls away from Toolward's own.
func (s *standalone) guardFiles(f *gatewayFlags) {
	machine := clientconfig.ThisMachine()
	var view realpath.View
	if s.remote == nil {
		view = launch.View(s.argv, machine)
		s.config.Resolve = view.Resolve
	} else if u, err := url.Parse(s.remote.URL); err == nil && addr.IsLoopback(u.Host) {
		view = realpath.View{Home: machine.Home, Bases: []string{string(filepath.Separator)}} // its working folder could be any
	}
	s.config.Home, s.config.Bases = view.Home, view.Bases
	s.own = ownfiles.Installation{
		Machine: machine, Database: databaseLocation(s.cmd), Policies: []string{f.policy}, Keys: []string{s.cmd.Flag("tls-key").Value.String(), f.enrolment},
	}
	s.config.OwnFiles = &ownfiles.Guard{View: view, Installation: s.own}
}

// reviewDefinitions has changed definitions compared with those that the policy was written for, or else with the first ones seen.
// A link to a console brings its own reviewer.
func (s *standalone) reviewDefinitions(f *gatewayFlags) {
	if s.config.Reviewer != nil {
		return
	}
	s.config.Reviewer = &review.Reviewer{
		Store: s.state, Server: s.config.Server, Log: s.config.Log,
		Advice: "Run `" + suggestedCommand(s.cmd, "review") + "` in a terminal to see the change, and to accept it.",
	}
	if f.policy != "" {
		s.config.Reviewer.Accepted = func(context.Context) ([]review.Definition, error) {
			snapshot, err := recordedSnapshot(ownfiles.ToolsPath(f.policy))
			return review.AcceptedIn(snapshot), err
		}
	}
}

// absolutePath returns path itself if the working folder is gone.
func absolutePath(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		return absolute
	}
	return path
}
