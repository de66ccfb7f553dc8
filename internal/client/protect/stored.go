package protect

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/toolward/toolward/internal/client/clientconfig"
	"github.com/toolward/toolward/internal/client/launch"
	"github.com/toolward/toolward/internal/client/scan"
	"github.com/toolward/toolward/internal/sandbox"
)

// StoreOf returns the store of a sandboxed server, in Toolward's data folder. It outlasts a change of the server's version or arguments.
func StoreOf(dataFolder, name string, argv []string) sandbox.Store {
	target := launch.Identify(clientconfig.Entry{Argv: argv})
	folder := func(id string) string {
		return filepath.Join(dataFolder, "sandboxes", logName(name)+"-"+sum(name + "\n" + id)[:8])
	}
	// An earlier release knew only the plainer launches, and kept the data of any other under the name alone.
	plain := !target.Wrapped && target.Program != "uv" && target.Listing == "" && slices.Contains([]string{"npm", "pypi", "oci"}, target.Package.Registry)
	if !plain && !exists(folder(target.ID())) && exists(folder("")) {
		return sandbox.Store(folder(""))
	}
	return sandbox.Store(folder(target.ID()))
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// A storedFile is one that a sandboxed server wrote, and will look for in its real place once it has no sandbox.
type storedFile struct {
	store sandbox.Store
	path  string
}

// runsLater matches the files that another program would run or obey.
var runsLater = regexp.MustCompile(`/(\.(ssh|git|gnupg|claude|cursor|codex|gemini|vscode|zed|devin)|autostart|systemd|LaunchAgents|fish|environment\.d|bin|toolward|node_modules)/|` +
	`/\.(\w*rc|\w*profile|\w*log(in|out)|\w*env|bash_aliases|gitconfig|mcp\.json|claude\.json)$`)

// handBack plans to move what a server stored in its sandbox to the real places.
func (p *Plan) handBack(step *Step, g *launch.Gateway, argv []string) error {
	for _, folder := range p.dataFolders {
		store := StoreOf(folder, g.Name, argv)
		files, err := store.Files()
		if err != nil {
			return fmt.Errorf("what it stored in its sandbox cannot be read: %w", err)
		}
		var moved, kept []string
		for _, path := range files {
			planned := slices.ContainsFunc(p.stored, func(f storedFile) bool { return f.path == path })
			if exists(path) || planned || runsLater.MatchString(filepath.ToSlash(path)) {
				kept = append(kept, path)
			} else {
				moved, p.stored = append(moved, path), append(p.stored, storedFile{store, path})
			}
		}
		if len(moved) > 0 {
			step.Notes = append(step.Notes, "What it stored in its sandbox moves to "+scan.Some(moved, 10)+".")
		}
		if len(kept) > 0 {
			step.Notes = append(step.Notes, fmt.Sprintf("Its own %s would replace a file or be run by another program, and stays under %s.", scan.Some(kept, 10), store))
		}
	}
	return nil
}
