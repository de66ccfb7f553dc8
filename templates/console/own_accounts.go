package console

import (
	"time"

	"github.com/toolward/toolward/internal/team"
)

// An AccountKind says whose account a server's calls use.
type AccountKind string

// The kinds.
const (
	SharedAccount AccountKind = "shared"
	OwnLogin      AccountKind = "login"
	OwnKey        AccountKind = "key"
)

// AccountSettings are what an admin has said of whose account a server takes. They leave out the client's secret.
type AccountSettings struct {
	Kind         AccountKind `json:"account"`
	Header       string      `json:"header,omitempty"`
	Prefix       string      `json:"prefix,omitempty"`
	Variables    []string    `json:"variables,omitempty"`
	Advice       string      `json:"advice,omitempty"`
	Provider     string      `json:"provider,omitempty"`
	OmitResource bool        `json:"omit_resource,omitzero"`
	ClientID     string      `json:"client_id,omitempty"`
	Register     bool        `json:"register,omitzero"`
	Scopes       string      `json:"scopes,omitempty"`
	Connected    []string    `json:"connected"` // the addresses of those who have connected one
}

func (a AccountSettings) kinds(server team.Kind) []string {
	kinds := []string{string(SharedAccount), "One account for everyone", string(OwnKey), "Each person's own key"}
	if server == team.Remote {
		kinds = append(kinds, string(OwnLogin), "Each person's own OAuth login")
	}
	return kinds
}

// An OwnAccount is the reader's own account at a server. It holds no secret.
type OwnAccount struct {
	Server    string              `json:"server"`
	Address   string              `json:"address"`
	Keys      []string            `json:"keys"` // the names of those that it takes; none for an OAuth login
	Advice    string              `json:"advice,omitempty"`
	Connected time.Time           `json:"connected,omitzero"`
	Problem   string              `json:"problem,omitempty"`
	Grants    []team.AccountGrant `json:"grants"`
}

// An OwnAccountList has an entry for each of an organization's servers that takes people's own accounts.
type OwnAccountList struct {
	Accounts []OwnAccount `json:"accounts"`
}
