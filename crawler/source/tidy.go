package source

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/crawler/internal/fetch"
	"github.com/toolward/toolward/internal/text/plain"
)

// Limits on what one listing may hold. Longer text and lists are cut.
const (
	maxID    = 400
	maxLine  = 300
	maxText  = 4000
	maxURL   = 2000
	maxItems = 100
)

// tidy bounds a listing, and takes credentials out of its URLs.
func tidy(l catalog.Listing) catalog.Listing {
	_, name, _ := strings.Cut(l.ID, ":")
	l.Name = plain.Clip(cmp.Or(strings.TrimSpace(l.Name), name), maxLine)
	l.Version = plain.Clip(l.Version, maxLine)
	l.Description = plain.Clip(strings.TrimSpace(l.Description), maxText)
	l.Licence = plain.Clip(l.Licence, maxLine)
	l.Deprecated = plain.Clip(l.Deprecated, maxText)
	l.Failure = plain.Clip(l.Failure, maxText)
	l.Repository, l.Homepage = repositoryURL(l.Repository), webURL(l.Homepage)
	l.Packages = slices.DeleteFunc(distinct(l.Packages), func(p catalog.Package) bool {
		return p.Registry == "" || p.Identifier == "" || len(p.Registry)+len(p.Identifier)+len(p.Version)+len(p.Transport) > maxURL
	})
	var remotes []catalog.Remote
	for _, remote := range l.Remotes {
		if remote.URL = withoutCredentials(strings.TrimSpace(remote.URL)); remote.URL != "" && len(remote.URL) <= maxURL {
			remotes = append(remotes, catalog.Remote{Type: plain.Clip(remote.Type, maxLine), URL: remote.URL})
		}
	}
	l.Remotes = distinct(remotes)
	l.Auth.Secrets, l.InstallScripts, l.Warnings = lines(l.Auth.Secrets), lines(l.InstallScripts), lines(l.Warnings)
	if l.Auth.Posture == "" {
		l.Auth.Posture = catalog.AuthUnknown
		if len(l.Auth.Secrets) > 0 {
			l.Auth.Posture = catalog.AuthAPIKey
		}
	}
	return l
}

// distinct returns a new list of the first few different items that are not zero.
func distinct[T comparable](items []T) []T {
	var kept []T
	for _, item := range items {
		if len(kept) < maxItems && item != *new(T) && !slices.Contains(kept, item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func lines(texts []string) []string {
	texts = distinct(texts)
	for i, text := range texts {
		texts[i] = plain.Clip(text, maxLine)
	}
	return texts
}

var (
	userInfo    = regexp.MustCompile(`^([A-Za-z][\w+.-]*://)[^/?#]*@`)
	secretQuery = regexp.MustCompile(`(?i)([?&][\w.-]*(?:key|token|secret|password|auth|sig|signature|credential)s?=)[^&#{$<][^&#]*`)
)

// withoutCredentials works on text, because a remote's URL may hold placeholders that no parser accepts.
func withoutCredentials(address string) string {
	if strings.Contains(address, "@") {
		address = userInfo.ReplaceAllString(address, "$1")
	}
	if strings.Contains(address, "?") {
		address = secretQuery.ReplaceAllString(address, "${1}{secret}")
	}
	return address
}

// webURL returns address without credentials, or nothing if it is not an http or https URL.
func webURL(address string) string {
	address = withoutCredentials(strings.TrimSpace(address))
	if u, err := url.Parse(address); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" || len(address) > maxURL {
		return ""
	}
	return address
}

// publicURL is what may be shown of a URL that the operator typed. Some
// services put the token in the path, so a segment that looks random goes too.
func publicURL(address string) string {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" {
		return ""
	}
	segments := strings.Split(strings.TrimRight(u.EscapedPath(), "/"), "/")
	for i, s := range segments {
		if len(s) >= 20 && strings.ContainsAny(s, "0123456789") || len(s) >= 32 && !strings.ContainsAny(s, "-_.") {
			segments[i] = "{secret}"
		}
	}
	return u.Scheme + "://" + strings.ToLower(u.Host) + strings.Join(segments, "/")
}

var (
	scpLike   = regexp.MustCompile(`^\w+@([\w.-]+):/?(.+)$`)
	shorthand = regexp.MustCompile(`^(?:(github|gitlab):)?([\w-]+/[\w.-]+)(?:#.*)?$`)
)

// repositoryURL turns the ways in which manifests name a repository into a web address.
func repositoryURL(s string) string {
	s = strings.TrimPrefix(strings.TrimSpace(s), "git+")
	if scheme, rest, ok := strings.Cut(s, "://"); ok {
		if scheme == "git" || scheme == "ssh" {
			s = "https://" + strings.Replace(rest, ".com:", ".com/", 1)
		}
	} else if m := scpLike.FindStringSubmatch(s); m != nil {
		s = "https://" + m[1] + "/" + m[2]
	} else if m := shorthand.FindStringSubmatch(s); m != nil {
		s = "https://" + cmp.Or(m[1], "github") + ".com/" + m[2]
	} else if strings.HasPrefix(s, "github.com/") {
		s = "https://" + s
	}
	s, _, _ = strings.Cut(s, "#")
	return webURL(strings.TrimSuffix(strings.TrimRight(s, "/"), ".git"))
}

// fingerprint is a short digest, for telling things apart without saying what they are.
func fingerprint(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:4])
}

// publicReason words a failure for a record, where the operator's hosts have no place.
func publicReason(err error) string {
	if e, ok := errors.AsType[*fetch.Error](err); ok {
		return "its host " + e.Reason
	}
	return err.Error()
}

// secretName matches the names of variables and headers that hold a credential.
var secretName = regexp.MustCompile(`(?i)(^authorization$|(^|[_-])(api_?key|key|token|secret|password|pat|credentials)$|[a-z](ApiKey|Token|Secret|Password)$)`)

// switchName matches settings that are about a credential and hold none, such as REQUIRE_ADMIN_TOKEN.
var switchName = regexp.MustCompile(`(?i)(^|[_-])(require|use|enable|disable|skip)[_-]`)

func namesSecret(name string) bool {
	return secretName.MatchString(name) && !switchName.MatchString(name)
}
