package search

import (
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/toolward/toolward/internal/index/identity"
)

// launchers maps each program that fetches a package to the scheme of the package's id.
var launchers = map[string]string{
	"npx": "npm", "npm": "npm", "pnpm": "npm", "yarn": "npm", "bunx": "npm", "bun": "npm",
	"uvx": "pypi", "uv": "pypi", "pipx": "pypi", "pip": "pypi", "pip3": "pypi",
	"docker": "oci", "podman": "oci",
}

var (
	subcommands = strings.Fields("i install add exec x dlx global tool pip run pull container args")
	// valued options take the next argument, which is therefore not the package.
	valued = strings.Fields("-e --env --env-file -v --volume --mount --name --network -w --workdir -u --user --platform --entrypoint --publish " +
		"--python --with --registry --index --index-url --directory")

	packageName = regexp.MustCompile(`^(@?[A-Za-z0-9][\w.-]*(?:/[\w.-]+)*)(?:\[[\w,-]*\]?)?(?:(?:@|[=<>~]=|:)[\w.^~*+:-]*)?$`)
	packagePage = regexp.MustCompile(`^/(?:package/((?:@[\w.-]+/)?[\w.-]+)|project/([\w.-]+))`)
)

// Identify returns the id that text names, such as "npm:left-pad", if it is an
// install command, a scoped or versioned package, or the URL of a repository or
// of a package's page. For a command that bridges to a remote it returns the URL. Otherwise it returns "".
func Identify(text string) string {
	// A command may be pasted from a config file, with the JSON around its words.
	fields := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\r\n\\\"',{}`", r) })
	for i := range fields {
		fields[i] = strings.TrimRight(strings.TrimLeft(fields[i], ":["), "]")
	}
	fields = slices.DeleteFunc(fields, func(s string) bool { return s == "" })
	if len(fields) == 1 {
		return identifyWord(fields[0])
	}
	for i, field := range fields {
		if scheme := launchers[strings.TrimSuffix(path.Base(field), ".cmd")]; scheme != "" {
			return launched(scheme, field, fields[i+1:])
		}
	}
	return ""
}

func launched(scheme, launcher string, args []string) string {
	// "docker containers" is two plain words; only these launchers need no subcommand.
	commanded := strings.HasSuffix(strings.TrimSuffix(launcher, ".cmd"), "x")
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case slices.Contains(subcommands, arg):
			commanded = true
		case slices.Contains(valued, arg), arg == "-p" && scheme != "npm":
			i++
		case strings.HasPrefix(arg, "-"):
		case !commanded:
			return ""
		default:
			if id := identifyURL(arg); id != "" {
				return id
			}
			if id := packageID(scheme, arg); !identity.IsBridge(id) {
				return id
			}
			// The server is whatever the bridge reaches or starts.
			if at := slices.IndexFunc(args[i:], func(arg string) bool { return strings.Contains(arg, "://") }); at >= 0 {
				return args[i+at]
			} else if len(args[i:]) > 1 && slices.ContainsFunc(args[i:], func(arg string) bool { return arg == "--stdio" || arg == "--" }) {
				return Identify(strings.Join(args[i+1:], " "))
			}
			return packageID(scheme, arg)
		}
	}
	return ""
}

func identifyWord(word string) string {
	if id := identifyURL(word); id != "" {
		return id
	}
	scheme, name, _ := strings.Cut(word, ":")
	switch {
	case slices.Contains([]string{"npm", "pypi", "oci", "github", "registry"}, scheme):
		return packageID(scheme, name)
	case strings.Contains(word, "=="):
		return packageID("pypi", word)
	case strings.Contains(word, "@"):
		return packageID("npm", word)
	}
	return ""
}

func packageID(scheme, spec string) string {
	if match := packageName.FindStringSubmatch(spec); match != nil {
		return scheme + ":" + match[1]
	}
	return ""
}

func identifyURL(word string) string {
	word = strings.Replace(strings.TrimPrefix(word, "git+"), "git@github.com:", "github.com/", 1)
	if !strings.Contains(word, "://") {
		word = "https://" + word
	}
	u, err := url.Parse(word)
	if err != nil || !strings.Contains(u.Host, ".") {
		return ""
	}
	if parts := strings.Split(u.Path, "/"); strings.TrimPrefix(u.Host, "www.") == "github.com" && len(parts) > 2 {
		repository, _, _ := strings.Cut(parts[2], "@")
		return packageID("github", parts[1]+"/"+strings.TrimSuffix(repository, ".git"))
	}
	switch match := packagePage.FindStringSubmatch(u.Path); {
	case match == nil:
		return ""
	case match[1] != "":
		return packageID("npm", match[1])
	default:
		return packageID("pypi", match[2])
	}
}
