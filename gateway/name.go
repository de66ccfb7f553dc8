package gateway

import (
	"crypto/sha256"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A derived name ends in a hash of the whole command or URL. So different servers never
// share counts, and a secret in an argument or a URL stays out of the log.

var (
	launchers   = []string{"npx", "node", "bun", "bunx", "deno", "pnpm", "dlx", "uv", "uvx", "pipx", "python", "python3", "run", "exec", "cmd", "sh", "bash"}
	programName = regexp.MustCompile(`^[A-Za-z][\w.-]{0,39}`)
)

// CommandName derives a server's name from its command line.
func CommandName(argv []string) string {
	identity := slices.Clone(argv)
	for i, arg := range argv {
		// "node index.js" is another server in another folder.
		if info, err := os.Stat(arg); err == nil && !info.IsDir() {
			identity[i], _ = filepath.Abs(arg)
		}
	}
	name := "server"
	for _, arg := range argv {
		if arg == "-y" || arg == "--yes" || arg == "-m" || arg == "/c" {
			continue
		} else if strings.HasPrefix(arg, "-") {
			break
		}
		if word := programName.FindString(filepath.Base(arg)); word != "" {
			name = strings.TrimSuffix(word, ".exe")
		}
		if !slices.Contains(launchers, name) {
			break
		}
	}
	return hashedName(name, strings.Join(identity, "\x00"))
}

// URLName derives a server's name from its address.
func URLName(u *url.URL) string { return hashedName(u.Hostname(), u.String()) }

func hashedName(name, identity string) string {
	sum := sha256.Sum256([]byte(identity))
	return fmt.Sprintf("%s-%x", name, sum[:4])
}
