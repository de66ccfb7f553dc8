// Package ownfiles knows the files that Toolward's protection rests on, and keeps agents' calls away from them.
package ownfiles

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/adrg/xdg"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/client/clientconfig"
	"github.com/toolward/toolward/internal/client/launch"
)

// A Place is a file, or a folder with all that is in it, that nothing behind a gateway may change. It need not exist.
type Place struct {
	Path   string // absolute
	What   string // as in "Toolward's policies"
	Secret bool   // it may not be read either
}

// An Installation says where a process keeps its files, besides the usual places. Any field may be empty.
type Installation struct {
	Machine  clientconfig.Machine
	Database string   // the value of --db
	Policies []string // files, or folders of them
	Keys     []string // files that hold a key
}

// ToolsPath returns where the definitions that a policy was written for are kept, as a catalog.Snapshot.
func ToolsPath(policyPath string) string {
	return strings.TrimSuffix(policyPath, ".json") + ".tools.json"
}

// Places returns Toolward's policies, state, keys, backups and program, and the client configs that start a gateway.
// It includes those of the user's other gateways, as far as their configs and the records of "protect" name them.
func (in Installation) Places() []Place {
	list := &placeList{machine: in.Machine}
	// A client may start a gateway without the variables that move these folders, so both places count.
	for _, folder := range []string{xdg.ConfigHome, filepath.Join(in.Machine.Home, ".config")} {
		list.add(filepath.Join(folder, "toolward"), whatPolicy, false)
	}
	for _, folder := range []string{xdg.CacheHome, filepath.Join(in.Machine.Home, ".cache")} {
		list.add(filepath.Join(folder, "toolward"), "Toolward's cache", false)
	}
	list.addData(filepath.Join(xdg.DataHome, "toolward"))
	list.addData(filepath.Join(in.Machine.Home, ".local", "share", "toolward"))
	list.addDatabase(in.Database)
	for _, path := range in.Policies {
		list.addPolicy(path)
	}
	for _, path := range in.Keys {
		list.add(path, "Toolward's key", true)
	}
	list.addPrograms()
	for _, location := range in.Machine.Discover() {
		list.addGatewaysOf(clientconfig.Open(location))
	}
	return list.places
}

const (
	whatPolicy  = "Toolward's policy"
	whatProgram = "Toolward's program"
	whatState   = "Toolward's state, keys and backups"
	whatConfig  = "the client config that starts Toolward"
)

type placeList struct {
	machine clientconfig.Machine
	places  []Place
}

func (l *placeList) add(path, what string, secret bool) {
	if path == "" {
		return
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(l.machine.Dir, path)
	}
	if p := (Place{filepath.Clean(path), what, secret}); !slices.Contains(l.places, p) {
		l.places = append(l.places, p)
	}
}

func (l *placeList) addPolicy(path string) {
	if path != "" {
		l.add(path, whatPolicy, false)
		l.add(ToolsPath(path), whatPolicy, false)
	}
}

// addData adds a data folder, and the configs and policies that the journals of "protect" in it name.
func (l *placeList) addData(folder string) {
	l.add(folder, whatState, true)
	backups, _ := os.ReadDir(filepath.Join(folder, "backups")) // there are none until something is protected
	for _, backup := range backups {
		var journal struct {
			Config  string
			Entries map[string]struct{ Policy string }
		}
		text, err := os.ReadFile(filepath.Join(folder, "backups", backup.Name(), "journal.json"))
		if err == nil && json.Unmarshal(text, &journal) == nil {
			l.addGatewaysOf(clientconfig.Open(clientconfig.Location{Path: journal.Config}))
			for _, entry := range journal.Entries {
				l.addPolicy(entry.Policy)
			}
		}
	}
}

func (l *placeList) addDatabase(location string) {
	if location == "" || db.IsURL(location) {
		return
	}
	if folder := filepath.Dir(location); filepath.Base(location) == "catalog.db" && filepath.Base(folder) == "toolward" {
		if _, err := os.Stat(filepath.Join(folder, "backups")); err == nil {
			l.addData(folder)
		}
	}
	for _, file := range []string{location, db.Beside(location, "-state")} {
		for _, suffix := range []string{"", "-wal", "-shm", "-journal", ".lock"} {
			l.add(file+suffix, whatState, true)
		}
	}
	for _, key := range []string{"-secret.key", "-memory.key"} {
		l.add(strings.TrimSuffix(location, filepath.Ext(location))+key, whatState, true)
	}
}

// addPrograms adds this process, and every name under which a client could find another copy first.
func (l *placeList) addPrograms() {
	program, _ := os.Executable() // without it, the configs still name the program
	l.add(program, whatProgram, false)
	l.add(filepath.Join("/proc", strconv.Itoa(os.Getpid())), whatState, true)
	for _, folder := range filepath.SplitList(l.machine.Getenv("PATH")) {
		if filepath.IsAbs(folder) {
			l.add(filepath.Join(folder, "toolward"+filepath.Ext(program)), whatProgram, false)
		}
	}
}

// addGatewaysOf adds a config if it starts a gateway, with that gateway's program and policy.
func (l *placeList) addGatewaysOf(config *clientconfig.File) {
	for _, entry := range config.Entries {
		if _, gateway := launch.Unwrap(entry); gateway != nil {
			x := clientconfig.Expander{Machine: l.machine, Client: config.Client, Project: entry.Project}
			l.add(config.Path, whatConfig, false)
			if program := x.Text(entry.Argv[0]); filepath.Base(program) != program {
				l.add(x.Absolute(program), whatProgram, false)
			}
			if gateway.Policy != "" {
				l.addPolicy(x.Absolute(x.Text(gateway.Policy)))
			}
			if entry.EnvFile != "" { // it could set any of the gateway's flags
				l.add(x.Absolute(x.Text(entry.EnvFile)), whatConfig, false)
			}
		}
	}
}
