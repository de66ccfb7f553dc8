package team

import (
	"crypto/rand"
	"regexp"
	"strings"
	"time"
)

// The purposes of the secrets that MCP clients get.
const (
	ForClient  Purpose = "twx" // a registered client's secret
	ForCode    Purpose = "twc"
	ForAccess  Purpose = "twa"
	ForRefresh Purpose = "twf"
)

// Lifetimes of what MCP clients get.
const (
	CodeLifetime       = 5 * time.Minute
	AccessLifetime     = 15 * time.Minute
	ConnectionIdle     = 30 * 24 * time.Hour
	ConnectionLifetime = 90 * 24 * time.Hour
	// A registration lasts a day, unless someone approves its client. Then it outlasts the connection.
	RegistrationLifetime = 24 * time.Hour
	ClientLifetime       = 2 * ConnectionLifetime
)

// A Client is a program that asks to act for a person. All but its id is its own claim.
type Client struct {
	ID           string // a registered id, or the URL of its metadata document
	Name         string
	RedirectURIs []string
	Secret       string // a hash; empty for a client that cannot keep a secret
}

// A Resource is the path of what an access token is for.
type Resource string

// The resources, apart from each server's own.
const (
	AllServers Resource = "/mcp"
	Enrolment  Resource = "/api/enrolment"
)

// ServerResource is the resource of one server.
func ServerResource(id string) Resource { return AllServers + "/" + Resource(id) }

var resourceForm = regexp.MustCompile(`^(` + string(AllServers) + `(/[\w-]+)?|` + string(Enrolment) + `)$`)

// ParseResource reads a resource's path. It does not tell whether a server exists.
func ParseResource(path string) (Resource, bool) {
	path = strings.TrimSuffix(path, "/")
	return Resource(path), len(path) <= 100 && resourceForm.MatchString(path)
}

// Server returns the id of the one server that the resource is, if it is one.
func (r Resource) Server() (id string, ok bool) {
	return strings.CutPrefix(string(r), string(ServerResource("")))
}

// A Connection is a person's leave for one client to use one resource in one organization.
type Connection struct {
	ID           string    `json:"id"`
	Organization string    `json:"organization"`
	Client       string    `json:"client_id"`
	ClientName   string    `json:"client_name"`
	RedirectURI  string    `json:"redirect_uri"`
	Resource     Resource  `json:"resource"`
	Created      time.Time `json:"created"`
	Renewed      time.Time `json:"renewed,omitzero"` // when it last got tokens; zero until its code is used
	Expires      time.Time `json:"expires"`

	User      string `json:"-"` // an id
	Challenge string `json:"-"` // of PKCE
}

// NewAccessToken returns a secret that starts with the connection's id, so that a load balancer can
// keep a client at one replica while its tokens change. The id admits nobody.
func (c Connection) NewAccessToken() string { return string(ForAccess) + "_" + c.ID + rand.Text() }
