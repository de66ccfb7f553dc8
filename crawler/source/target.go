package source

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/toolward/toolward/catalog"
)

// A Target is something that the operator asked to crawl.
type Target struct {
	Kind    catalog.SourceKind
	Name    string // of a package or repository, or a search's words
	Version string
	URL     string
	Path    string
	Argv    []string
}

// ParseTarget reads one target of the command line. A keyword wins over a file of the same name.
func ParseTarget(s string) (Target, error) {
	word, value, hasValue := strings.Cut(s, "=")
	switch named, _ := lookUpSource(catalog.SourceKind(word)); {
	case named.syntax == optionalWords, named.syntax == wordAlone && !hasValue:
		return Target{Kind: named.kind, Name: value}, nil
	case named.kind == Mirror && value != "" && !strings.Contains(value, "://"):
		return Target{Kind: Mirror, Path: value}, nil
	case named.syntax == optionalURL, named.syntax == requiredURL:
		if (hasValue || named.syntax == requiredURL) && webURL(value) == "" {
			return Target{}, fmt.Errorf("%s=URL needs an http:// or https:// URL; a file is given by its path alone", word)
		}
		return Target{Kind: named.kind, URL: value}, nil
	}
	switch scheme, _, _ := strings.Cut(s, ":"); strings.ToLower(scheme) {
	case "npm", "pypi", "github":
		if scheme != s {
			return ParsePackage(s)
		}
	case "oci":
		if scheme != s {
			return parseImage(s[len("oci:"):])
		}
	case "http", "https":
		if t, ok := projectPage(s); ok {
			return t, nil
		}
		if webURL(s) == "" {
			return Target{}, errors.New("the URL of a remote server needs a host")
		}
		return Target{Kind: Remote, URL: s}, nil
	}
	// A missing file is a failure of that source alone; only what cannot be meant as a path is wrong usage.
	if _, err := os.Stat(s); err != nil && (!strings.ContainsAny(s, `./\`) || strings.Contains(s, "://")) {
		return Target{}, unknownSource(s)
	}
	return Target{Kind: File, Path: s}, nil
}

func unknownSource(s string) error {
	var usages []string
	for _, known := range sources {
		if known.syntax != ownSyntax && levenshtein.ComputeDistance(strings.ToLower(s), string(known.kind)) <= 2 {
			return fmt.Errorf("unknown source %q; did you mean %q?", s, known.kind)
		}
		usages = append(usages, known.usage)
	}
	return fmt.Errorf("unknown source %q: want one of %s", s, strings.Join(usages, ", "))
}

// ParsePackage reads npm:NAME[@VERSION], pypi:NAME[@VERSION] or
// github:OWNER/REPO[/FOLDER][@REF], and nothing else: it is safe for text from strangers.
func ParsePackage(s string) (Target, error) {
	scheme, name, _ := strings.Cut(strings.TrimSpace(s), ":")
	t := Target{Kind: catalog.SourceKind(strings.ToLower(scheme)), Name: name}
	if t.Kind == PyPI {
		t.Name = strings.Replace(t.Name, "==", "@", 1)
	}
	if at := strings.LastIndex(t.Name, "@"); at > 0 {
		t.Name, t.Version = t.Name[:at], t.Name[at+1:]
	}
	if t.Kind == GitHub {
		t.Name = strings.TrimSuffix(strings.TrimSuffix(t.Name, "/"), ".git")
	}
	if !validName(t.Kind, t.Name) || !validVersion(t.Version) {
		return Target{}, fmt.Errorf("%q is not a package: want npm:NAME[@VERSION], pypi:NAME[@VERSION] or github:OWNER/REPO[@REF]", s)
	}
	return t, nil
}

var (
	namePatterns = map[catalog.SourceKind]*regexp.Regexp{
		NPM:    regexp.MustCompile(`^(@[\w~-][\w.~-]*/)?[A-Za-z0-9~][\w.~-]*$`),
		PyPI:   regexp.MustCompile(`^[A-Za-z0-9]([\w.-]*[A-Za-z0-9])?$`),
		GitHub: regexp.MustCompile(`^[A-Za-z0-9][\w-]*(/\.?[\w-][\w.-]*)+$`),
	}
	versionPattern = regexp.MustCompile(`^[\w^~<>=*][\w.+!^~<>=*|/ -]*$`)
)

// validName reports whether name is safe in a URL's path and could name a package of that kind.
func validName(kind catalog.SourceKind, name string) bool {
	pattern := namePatterns[kind]
	return pattern != nil && len(name) <= 214 && pattern.MatchString(name)
}

func validVersion(v string) bool {
	return v == "" || len(v) <= 128 && versionPattern.MatchString(v) && !strings.Contains(v, "..")
}

// projectPage recognizes the web page of a repository or package.
func projectPage(address string) (Target, bool) {
	u, err := url.Parse(address)
	if err != nil {
		return Target{}, false
	}
	host := strings.TrimPrefix(strings.ToLower(u.Hostname()), "www.")
	parts := strings.Split(strings.Trim(u.Path, "/"), "/")
	var t Target
	switch {
	case len(parts) < 2:
	case host == "github.com" && !slices.Contains(githubOwnPages, strings.ToLower(parts[0])):
		t = Target{Kind: GitHub, Name: parts[0] + "/" + strings.TrimSuffix(parts[1], ".git")}
		if len(parts) > 4 && parts[2] == "tree" {
			t.Name += "/" + strings.Join(parts[4:], "/")
		}
	case host == "pypi.org" && parts[0] == "project":
		t = Target{Kind: PyPI, Name: parts[1]}
	case strings.HasPrefix(host, "npm") && parts[0] == "package":
		t = Target{Kind: NPM, Name: parts[1]}
		if strings.HasPrefix(t.Name, "@") && len(parts) > 2 {
			t.Name += "/" + parts[2]
		}
	}
	return t, validName(t.Kind, t.Name)
}

var githubOwnPages = []string{
	"about", "apps", "collections", "contact", "enterprise", "features", "login", "marketplace", "mcp", "orgs",
	"settings", "site", "solutions", "sponsors", "topics", "trending", "user-attachments", "users",
}

// String names the target with no credential, argument or folder, so that it can be shown to others.
func (t Target) String() string {
	switch t.Kind {
	case NPM, PyPI, GitHub, OCI:
		return Task{Kind: t.Kind, Name: t.Name, Version: t.Version}.String()
	case File:
		return baseName(t.Path)
	case Command:
		return filepath.Base(t.Argv[0])
	case Remote:
		return publicURL(t.URL)
	}
	if t.Path != "" {
		return string(t.Kind) + "=" + baseName(t.Path)
	}
	if detail := cmp.Or(publicURL(t.URL), t.Name); detail != "" {
		return string(t.Kind) + "=" + detail
	}
	return string(t.Kind)
}

// baseName is the last element of a path, also of one such as ".".
func baseName(path string) string { return filepath.Base(absolute(path)) }

// absolute returns path as it is if the working folder is not known.
func absolute(path string) string {
	abs, _ := filepath.Abs(path)
	return cmp.Or(abs, path)
}
