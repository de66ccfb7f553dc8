package site

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/toolward/toolward/internal/netguard/addr"
	"github.com/toolward/toolward/templates"
)

// Install says where visitors get the gateway. It is always from the site's own operator.
type Install struct {
	Instructions string // the URL of the operator's own, if they have any
	OS, Arch     string // of the site's program, as Go names them
	Checksum     string // its SHA-256; empty if it is not on offer
}

// Path is the address of the site's program.
func (i Install) Path() string { return "/download/" + i.file() }

func (i Install) file() string {
	if i.OS == "windows" {
		return "toolward-windows-" + i.Arch + ".exe"
	}
	return "toolward-" + i.OS + "-" + i.Arch
}

func (i Install) platform() string {
	return strings.NewReplacer("linux", "Linux", "darwin", "macOS", "windows", "Windows").Replace(i.OS) + " on " + i.Arch
}

// plainOrigin matches an origin in which a shell expands nothing.
var plainOrigin = regexp.MustCompile(`^(https?)://(?:([\w.-]+)|\[([\w:.]+)\])(?::\d+)?$`)

// downloadable reports whether the program is on offer, and nobody on the way could swap it and its checksum.
func (i Install) downloadable(ctx context.Context) bool {
	origin := plainOrigin.FindStringSubmatch(templates.Absolute(ctx, ""))
	if origin == nil || i.Checksum == "" {
		return false
	}
	return origin[1] == "https" || addr.IsLoopback(origin[2]+origin[3])
}

// command installs nothing unless the download matches its checksum and runs on the visitor's system.
func (i Install) command(ctx context.Context) string {
	check := "sha256sum -c"
	if i.OS != "linux" {
		check = "shasum -a 256 -c"
	}
	return fmt.Sprintf(`curl -gfO "%[1]s" &&
echo "%[2]s  %[3]s" | %[4]s &&
chmod +x %[3]s && ./%[3]s --version &&
mkdir -p ~/.local/bin && mv %[3]s ~/.local/bin/toolward &&
export PATH="$HOME/.local/bin:$PATH"`, templates.Absolute(ctx, i.Path()), i.Checksum, i.file(), check)
}
