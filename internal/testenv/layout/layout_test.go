// Package layout holds the tests of where packages are, and that imports run one way.
package layout

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/toolward/toolward/internal/testenv/corpus"
)

const module = "github.com/toolward/toolward/"

// rules say what a package, with those below it, must not depend on even indirectly.
// A name that starts with "./" is ours.
var rules = map[string][]string{
	"catalog":              {"./policy", "./classify", "./crawler", "./db", "./gateway", "./web", "./templates", "net/http", "database/sql"},
	"policy":               {"./crawler", "./db", "./gateway", "./web", "./templates", "github.com/mattn/go-sqlite3"},
	"classify":             {"./policy", "./crawler", "./db", "./gateway", "./web", "./templates"},
	"gateway":              {"./crawler", "./db", "./web", "./templates", "./internal/mcp/probe", "database/sql", "github.com/mattn/go-sqlite3", "github.com/jackc", "github.com/redis"},
	"db":                   {"./crawler", "./gateway", "./web", "./templates", "github.com/labstack/echo"},
	"crawler":              {"./gateway", "./web", "./templates"},
	"templates":            {"./crawler", "./db", "./gateway", "./web", "github.com/labstack/echo", "github.com/mattn/go-sqlite3", "github.com/jackc"},
	"internal/audit":       {"./crawler", "./db", "./gateway", "./web", "./templates", "database/sql"},
	"internal/ops":         {"./crawler", "./gateway", "./web", "./templates"},
	"internal/ops/service": {"./db"},
	"cmd/toolward":         {"testing", "./internal/testenv/corpus", "./e2e/internal/e2etest"},
}

func within(pkg, tree string) bool {
	if ours, ok := strings.CutPrefix(tree, "./"); ok {
		tree = module + ours
	}
	return pkg == tree || strings.HasPrefix(pkg, tree+"/") && strings.Contains(tree, ".")
}

func TestImportsRunOneWay(t *testing.T) {
	list, err := exec.CommandContext(t.Context(), "go", "list", "-C", corpus.Root(t), "-f", `{{.ImportPath}} {{join .Deps " "}}`, "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for tree, forbidden := range rules {
		found := false
		for line := range strings.Lines(string(list)) {
			fields := strings.Fields(line)
			if !within(fields[0], "./"+tree) {
				continue
			}
			found = true
			for _, dep := range fields[1:] {
				for _, bad := range forbidden {
					if within(dep, bad) {
						t.Errorf("%s depends on %s", fields[0], dep)
					}
				}
			}
		}
		if !found {
			t.Errorf("there is a rule for %s, but no such package", tree)
		}
	}
}

func TestInternalHasFewFolders(t *testing.T) {
	entries, err := os.ReadDir(filepath.Join(corpus.Root(t), "internal"))
	if err != nil {
		t.Fatal(err)
	}
	if folders := slices.DeleteFunc(entries, func(e os.DirEntry) bool { return !e.IsDir() }); len(folders) > 20 {
		t.Errorf("internal has %d folders, and may have 20; group them by subject", len(folders))
	}
}
