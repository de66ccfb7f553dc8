package hosted

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/toolward/toolward/db/teamdb"
	"github.com/toolward/toolward/gateway"
	"github.com/toolward/toolward/internal/client/clientconfig"
	"github.com/toolward/toolward/internal/netguard"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/text/plain"
	"github.com/toolward/toolward/internal/vault"
)

// Hidden stands in a shown address for a part of its path that may be a key.
const Hidden = clientconfig.Mask

// minKey is the length below which a part of a path is taken for a word or a version.
const minKey = 12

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
	// Personal applies while the server takes each person's own account.
	Personal Personal `json:"personal,omitzero"`
	// Account is the id of the account that a command is started for, which has a home of its own. It is empty for a shared one.
	Account string `json:"-"`
}

// Seal stores the access in s, and sets its kind and the address that may be shown.
func (a Access) Seal(v *vault.Vault, s *team.Server) (err error) {
	if len(a.Argv) > 0 {
		s.Kind, s.Address = team.Command, gateway.CommandName(a.Argv)
	} else {
		s.Kind = team.Remote
		s.Address, _ = maskKeys(a.Endpoint())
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
	_, secrets := maskKeys(a.Endpoint())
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

// Endpoint returns a remote server's URL without its query.
func (a Access) Endpoint() string {
	endpoint, _, _ := strings.Cut(a.URL, "?")
	return endpoint
}

// maskKeys returns an endpoint as members may see it, and what it leaves out. Many services put the key in the path.
func maskKeys(endpoint string) (address string, keys []string) {
	const afterHost = 3
	parts := strings.Split(endpoint, "/")
	for i := afterHost; i < len(parts); i++ {
		if len(parts[i]) >= minKey && clientconfig.Word(parts[i]) == Hidden {
			keys, parts[i] = append(keys, parts[i]), Hidden
		}
	}
	return strings.Join(parts, "/"), keys
}

// HideAddresses takes keys out of the addresses that are stored in the clear. Call [statedb.Store.Scrub] after it.
func HideAddresses(ctx context.Context, teams *teamdb.Store) error {
	servers, err := teams.SealedServers(ctx)
	for i := 0; i < len(servers) && err == nil; i++ {
		if address, keys := maskKeys(servers[i].Address); len(keys) > 0 && servers[i].Kind == team.Remote {
			err = teams.HideAddress(ctx, servers[i], address)
		}
	}
	return err
}
