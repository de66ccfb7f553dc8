package layout

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/toolward/toolward/internal/testenv/corpus"
)

// The module's path is only a name. Nobody here controls that address, or any domain, image or package that is named after the project.
var notOurs = regexp.MustCompile(`(?i)(://(www\.)?|go (install|get|run) +|git@)github\.com[/:]toolward|toolward\.(com|dev|io|org|net|ai|app|sh)\b|` +
	`(ghcr|docker|quay)\.io/toolward|(npx( -y)?|uvx|(brew|pip|npm|apt)( -g)? install( -g)?|docker (pull|run)) +@?toolward`)

func TestNothingSendsPeopleToAnAddressThatIsNotOurs(t *testing.T) {
	root := os.DirFS(corpus.Root(t))
	shipped := []string{".go", ".templ", ".md", ".js", ".json", ".yaml", ".service", ".mk", ""}
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", "bin", "dist", "testdata", "node_modules"}, entry.Name()):
			return fs.SkipDir
		case !entry.Type().IsRegular() || strings.HasSuffix(name, "_test.go") || name == "CHANGELOG.md" || !slices.Contains(shipped, path.Ext(name)):
			return nil
		}
		text, err := fs.ReadFile(root, name)
		if found := notOurs.Find(text); found != nil {
			t.Errorf("%s has %q", name, found)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
