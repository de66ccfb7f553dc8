package launch

import (
	"cmp"
	"net/url"
	"path"
	"regexp"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/client/clientconfig"
)

var (
	// shorthand matches npm's owner/repository.
	shorthand = regexp.MustCompile(`^[A-Za-z0-9][\w-]*/[\w.-]+(#.*)?$`)
	// namedAddress matches what comes before the address in "name[extra] @ git+https://…".
	namedAddress = regexp.MustCompile(`^@?[\w./-]+(\[[\w, -]*\])? *@ *(git\+|github:|https?://)`)
	// variableUser matches a token that the client fills in. Its user has no dot, and so cannot be a host that the variable's value would end.
	variableUser = regexp.MustCompile(`://([A-Za-z][\w-]*:)?\$?\{(env:|input:)?[\w-]+\}@`)
	scpAddress   = regexp.MustCompile(`^(?:git\+)?(?:ssh://)?git@([\w.-]+):([A-Za-z])`)
	forges       = strings.NewReplacer("github:", "git+https://github.com/", "gitlab:", "git+https://gitlab.com/", "bitbucket:", "git+https://bitbucket.org/")
	reference    = lazy(`^[\w./^~:-]{0,100}$`)
	placeName    = lazy(`^[\w.~/:@-]{1,300}$`)
)

// repository reads a package that is given by the address of a Git repository or of a file.
// It leaves out the address's user and query, and gives nothing for any other text.
func repository(spec string) catalog.Package {
	spec = scpAddress.ReplaceAllString(forges.Replace(namedAddress.ReplaceAllString(spec, "$2")), "git+ssh://$1/$2")
	u, err := url.Parse(variableUser.ReplaceAllString(spec, "://"))
	if err != nil || u.Host == "" || u.User == nil && u.Port() != "" && strings.Contains(u.Path, "@") { // a password with a slash reads as a port
		return catalog.Package{}
	}
	fragment, _ := url.ParseQuery(u.Fragment) // npm's is no query
	name, ref, _ := strings.Cut(strings.Trim(u.Path, "/"), "@")
	if !strings.Contains(u.Fragment, "=") {
		ref = cmp.Or(ref, u.Fragment)
	}
	host := strings.ToLower(u.Host)
	onGitHub := host == "github.com" && strings.Count(name, "/") == 1
	p := catalog.Package{Registry: "git", Identifier: path.Join(host, strings.TrimSuffix(name, ".git"), fragment.Get("subdirectory")), Version: ref}
	switch {
	case onGitHub:
		p.Registry, p.Identifier = "github", strings.TrimPrefix(p.Identifier, host+"/")
	case !strings.HasPrefix(u.Scheme, "git") && !strings.HasSuffix(name, ".git"):
		_, address, _ := strings.Cut(clientconfig.PublicURL(spec), "://")
		p = catalog.Package{Registry: "url", Identifier: strings.ReplaceAll(address, clientconfig.Mask, "-"), Version: fragment.Get("sha256")}
	}
	if !placeName().MatchString(p.Identifier) || !reference().MatchString(p.Version) {
		return catalog.Package{}
	}
	return p
}

// Pin returns the package's Spec with another version, and whether that pins it.
func (t Target) Pin(version string) (spec string, ok bool) {
	old := t.Package.Version
	if t.Package.Version = version; !t.Pinned() || t.Spec == "" {
		return "", false
	}
	spec, name := t.Spec, t.Package.Identifier
	switch t.Package.Registry {
	case "pypi":
		if end := strings.Index(spec, "]"); end >= 0 {
			name = spec[:end+1]
		}
		return name + "==" + version, true
	case "oci":
		if strings.HasPrefix(version, "sha256:") {
			return name + "@" + version, true
		}
		return name + ":" + version, true
	case "git", "github":
		address, fragment, _ := strings.Cut(spec, "#")
		if t.Program != "uvx" && t.Program != "uv" && t.Program != "pipx" {
			return address + "#" + version, true
		}
		return strings.TrimSuffix(strings.TrimSuffix(address, "@"+old)+"@"+version+"#"+fragment, "#"), true
	case "url":
		return "", false
	}
	return strings.TrimSuffix(spec, "@"+old) + "@" + version, true
}
