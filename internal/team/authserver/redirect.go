package authserver

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/zitadel/oidc/v3/pkg/oidc"
	"github.com/zitadel/oidc/v3/pkg/op"

	"github.com/toolward/toolward/internal/netguard"
	"github.com/toolward/toolward/internal/netguard/addr"
	"github.com/toolward/toolward/internal/team"
)

const maxURI = 2000

// systemSchemes run code, open files or reach the network, and so are no app's own.
var systemSchemes = strings.Fields(`about blob content data file filesystem ftp ftps intent jar javascript ldap mailto nfs
	search-ms sftp smb ssh telnet vbscript view-source ws wss`)

// parseURI refuses what browsers and Go might read differently, or what could pass for another address on a page.
func parseURI(text string) (*url.URL, error) {
	if len(text) > maxURI {
		return nil, fmt.Errorf("it is longer than %d characters", maxURI)
	}
	u, err := url.Parse(text)
	switch {
	case err != nil || u.Scheme == "" || u.Opaque != "" || strings.ContainsFunc(text+u.Host, func(r rune) bool { return r <= ' ' || r > '~' || r == '\\' }):
		return nil, errors.New("it is not an absolute URL in ASCII")
	case u.User != nil || strings.Contains(text, "#"):
		return nil, errors.New("it has a user name or a fragment")
	}
	return u, nil
}

func onWeb(u *url.URL) bool { return u.Scheme == "http" || u.Scheme == "https" }

// parseRedirect reads an address that a code may be sent to.
func parseRedirect(text string) (*url.URL, error) {
	u, err := parseURI(text)
	if err != nil {
		return nil, err
	}
	_, loopback := op.HTTPLoopbackOrLocalhost(text)
	if onWeb(u) && u.Hostname() == "" || u.Scheme == "http" && !loopback || slices.Contains(systemSchemes, u.Scheme) || strings.HasPrefix(u.Scheme, "ms-") {
		return nil, errors.New("it must use https, http on loopback, or an app's own scheme")
	}
	return u, nil
}

// checkRedirect refuses an address that a client has not listed. On loopback the port may differ.
func checkRedirect(client team.Client, uri string) error {
	asked, err := parseRedirect(uri)
	if err != nil {
		return err
	}
	// The library would let one loopback host or scheme stand for another.
	client.RedirectURIs = slices.DeleteFunc(slices.Clone(client.RedirectURIs), func(listed string) bool {
		u, err := url.Parse(listed)
		return err != nil || u.Scheme != asked.Scheme || u.Hostname() != asked.Hostname()
	})
	if op.ValidateAuthReqRedirectURI(libraryClient{client}, uri, oidc.ResponseTypeCode) != nil {
		return errors.New("the client has not registered it")
	}
	return nil
}

// Destination names, for a person, where a redirect URI leads: a site's host, a loopback host, or an app's scheme.
// It also reports whether that is on the person's own computer, where any program could be listening.
func Destination(uri string) (name string, local bool) {
	u, err := url.Parse(uri)
	switch {
	case err != nil:
		return uri, false
	case !onWeb(u):
		return u.Scheme + ":", true
	}
	return u.Host, addr.IsLoopback(u.Host)
}

// Serves reports whether a web page's origin is that of the client that has this redirect URI. On loopback, any port is.
func Serves(uri, origin string) bool {
	client, err := url.Parse(uri)
	page, pageErr := url.Parse(origin)
	return err == nil && pageErr == nil && onWeb(client) && onWeb(page) &&
		(netguard.Origin(client) == netguard.Origin(page) || addr.IsLoopback(client.Host) && addr.IsLoopback(page.Host))
}
