package hosted

import (
	"errors"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/toolward/toolward/gateway"
	"github.com/toolward/toolward/internal/client/launch"
	"github.com/toolward/toolward/internal/guard/ownfiles"
	"github.com/toolward/toolward/internal/localfs/realpath"
	"github.com/toolward/toolward/internal/mcp/oauth"
	"github.com/toolward/toolward/internal/mcp/transport"
	"github.com/toolward/toolward/internal/netguard"
	"github.com/toolward/toolward/internal/netguard/addr"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/text/plain"
	"github.com/toolward/toolward/internal/vault"
)

const maxURL = 4096

// Access is all that is needed to reach a server. Any part may be a secret, so it is stored sealed.
type Access struct {
	URL    string      `json:"url,omitempty"`
	Header http.Header `json:"header,omitempty"`
	Argv   []string    `json:"argv,omitempty"`
	Env    []string    `json:"env,omitempty"`
	Dir    string      `json:"dir,omitempty"`
	// Sandbox holds the --sandbox flags of a command, which say what it may reach.
	Sandbox []string `json:"sandbox,omitempty"`
}

// Seal stores the access in s, and sets its kind and the address that may be shown.
func (a Access) Seal(v *vault.Vault, s *team.Server) (err error) {
	if len(a.Argv) > 0 {
		s.Kind, s.Address = team.Command, gateway.CommandName(a.Argv)
	} else {
		s.Kind = team.Remote
		s.Address, _ = shown(a.Endpoint())
	}
	s.Access, err = v.Seal(accessPlace(s.ID), a)
	return err
}

// Access returns how a server is reached.
func (h *Hub) Access(s team.Server) (a Access, err error) {
	err = h.Vault.Open(accessPlace(s.ID), s.Access, &a)
	return a, err
}

// problem words a failure to reach the server for members.
func (a Access) problem(err error) string {
	return team.Sentence(plain.Clip(a.scrub(err.Error()), 500))
}

// scrub takes the access's secrets out of a message, in case the server has repeated them.
func (a Access) scrub(message string) string {
	_, secrets := shown(a.Endpoint())
	for _, values := range a.Header {
		secrets = append(secrets, strings.Fields(strings.Join(values, " "))...)
	}
	_, query, _ := strings.Cut(a.URL, "?")
	for _, pair := range slices.Concat(strings.Split(query, "&"), a.Env, a.Argv[min(1, len(a.Argv)):]) {
		value := pair[strings.Index(pair, "=")+1:]
		decoded, _ := url.QueryUnescape(value) // empty if it is not encoded
		secrets = append(secrets, value, decoded)
	}
	for _, secret := range secrets {
		if len(secret) >= 6 {
			message = strings.ReplaceAll(message, secret, "[hidden]")
		}
	}
	return message
}

// ParseURL reads an address that a member entered, and refuses one that the guard is sure to.
func ParseURL(guard *netguard.Guard, field, text string) (string, error) {
	u, err := url.Parse(strings.TrimSpace(text))
	switch {
	case err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" || len(text) > maxURL:
		return "", team.Invalid(field, "Give a URL that starts with https:// or http://.")
	case u.User != nil:
		return "", team.Invalid(field, "Leave the user and password out of the URL.")
	}
	if err := guard.CheckURL(u); errors.Is(err, netguard.ErrBlocked) {
		return "", team.Invalid(field, "%s The operator can allow it with --upstream-allow.", team.Sentence(err.Error()))
	} else if err != nil {
		return "", team.InvalidBecause(field, err)
	}
	u.Fragment = ""
	return u.String(), nil
}

// ParseHeaders reads a header from each line. Its errors never repeat a value.
func ParseHeaders(text string) (http.Header, error) {
	header := http.Header{}
	for i, line := range strings.Split(text, "\n") {
		if strings.TrimSpace(line) == "" {
			continue
		}
		name, value, ok := strings.Cut(line, ":")
		name, value = http.CanonicalHeaderKey(strings.TrimSpace(name)), strings.TrimSpace(value)
		if !ok || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, team.Invalid("headers", `Line %d of the headers must have the form "Name: value".`, i+1)
		}
		if strings.HasPrefix(name, "Mcp-") || slices.Contains([]string{"Host", "Content-Length", "Content-Type", "Transfer-Encoding", "Connection"}, name) {
			return nil, team.Invalid("headers", "Line %d sets %s, which belongs to the protocol.", i+1, name)
		}
		header.Add(name, value)
	}
	return header, nil
}

// connect tells a target how its server is reached, and keeps a server on this machine away from Toolward's own files.
// For a command it returns what to close once the processes have ended.
func (h *Hub) connect(target *gateway.Target, s team.Server, a Access) *local {
	machine := h.Installation.Machine
	if s.Kind == team.Remote {
		target.Upstream = transport.Remote{URL: a.URL, Header: a.Header, Client: h.clientFor(s), MaxSize: h.Limits.MaxSize, Listen: true}
		if u, err := url.Parse(a.URL); err == nil && addr.IsLoopback(u.Host) {
			view := realpath.View{Home: machine.Home, Bases: []string{string(filepath.Separator)}} // its working folder could be any
			target.OwnFiles = &ownfiles.Guard{Installation: h.Installation, View: view}
		}
		return nil
	}
	l := &local{hub: h, server: s, access: a}
	machine.Dir = a.Dir
	target.Upstream, target.Resolve = transport.Child{MaxSize: h.Limits.MaxSize, Command: l.command}, realpath.Resolve
	target.OwnFiles = &ownfiles.Guard{Installation: h.Installation, View: launch.View(a.Argv, machine)}
	return l
}

func (h *Hub) clientFor(s team.Server) *http.Client {
	if s.OAuth {
		return &http.Client{Transport: oauth.NewTransport(logins{h, s.ID}, h.streams, h.client)}
	}
	return &http.Client{Transport: h.streams}
}
