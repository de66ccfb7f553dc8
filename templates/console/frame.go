// Package console holds the console's pages, and what each of them shows. The same values are its JSON.
// Every page works without scripts, which add confirmations, keep drafts and notes, and keep the inbox current. It is not API.
package console

import (
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/licence"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/templates"
)

// A Frame is what every screen knows of its request.
type Frame struct {
	User    team.User
	Org     team.Membership // zero outside an organization
	Server  team.Server     // zero outside a server
	Waiting int             // approvals
	CSRF    string
	Done    string   // names the action that led here, if it wants a word of confirmation
	Failed  *Failure // nil unless a form is being shown again
	Shown   string   // the address of the page, if it shows a new secret
	Now     time.Time
}

// A Failure is a form that was refused.
type Failure struct {
	Action         string // its path
	Values         url.Values
	Field, Message string
}

var confirmations = map[string]string{
	"saved":     "Saved.",
	"connected": "Connected. Go back to your client, and try again.",
	"unlisted":  "Your account is stored, but the server did not list its tools with it. Check what you gave.",
	"retry":     "Approved. The agent had stopped waiting, so the call runs when it is repeated within five minutes.",
	"sent":      "The webhook took a test message.",
	"password":  "Your password is changed, and your other sessions have ended.",
}

// secretFields are never sent back to the browser.
var secretFields = []string{"password", "current", "headers", "client_secret"}

// keep gives a field of the form with this action what was typed into it, and what is wrong with that.
func (f Frame) keep(action string, field templates.Field) templates.Field {
	if f.Failed == nil || f.Failed.Action != action {
		return field
	}
	typed := f.Failed.Values.Get(field.Name)
	switch {
	case slices.Contains(secretFields, field.Name) || field.Type == "password":
		if typed != "" {
			field.Hint = "Enter this again: secrets are never sent back."
		}
	case field.Name == "url":
		field.Value = withoutSecrets(typed)
	default:
		field.Value = typed
	}
	if f.Failed.Field == field.Name {
		field.Error = f.Failed.Message
	}
	return field
}

func withoutSecrets(address string) string {
	address, _, _ = strings.Cut(address, "?")
	if u, err := url.Parse(address); err == nil && u.User != nil {
		u.User = nil
		return u.String()
	}
	return address
}

// typed is a value of the form with this action if that was refused, and otherwise the fallback.
func (f Frame) typed(action, name, fallback string) string {
	return f.keep(action, templates.Field{Name: name, Value: fallback}).Value
}

func (f Frame) can(role team.Role) bool { return f.Org.Role.Includes(role) }

func (f Frame) org(path string) string { return "/console/orgs/" + f.Org.ID + path }

func (f Frame) server(path string) string { return f.org("/servers/" + f.Server.Name + path) }

func tabs(current string, links ...templates.Link) []templates.Link {
	for i := range links {
		links[i].Current = strings.HasPrefix(links[i].Label, current) && current != ""
	}
	return links
}

func link(label, href string) templates.Link { return templates.Link{Label: label, Href: href} }

func (f Frame) serverTabs(current string) []templates.Link {
	links := []templates.Link{link("Tools", f.server("")), link("Policies", f.server("/policies")), link("Grants", f.server("/grants"))}
	if f.Server.Personal {
		links = append(links, link("Your account", f.server("/account")))
	}
	if f.can(team.Admin) {
		links = append(links, link("Settings", f.server("/settings")))
	}
	return tabs(current, links...)
}

// options makes choices of values and labels, given in turn.
func options(pairs ...string) (all []templates.Option) {
	for pair := range slices.Chunk(pairs, 2) {
		all = append(all, templates.Option{Value: pair[0], Label: pair[1]})
	}
	return all
}

// optionsOf makes a choice of each item, which is labelled with its value.
func optionsOf[T any](items []T, value func(T) string) (all []templates.Option) {
	for _, item := range items {
		all = append(all, options(value(item), value(item))...)
	}
	return all
}

var (
	planOptions     = optionsOf(licence.Plans(), func(p licence.Plan) string { return p.Name })
	categoryOptions = optionsOf(catalog.Categories(), func(c catalog.Category) string { return string(c) })
	roleOptions     = options("viewer", "Viewer", "policy-manager", "Policy manager", "admin", "Admin")
	expiryOptions   = options("7d", "In 7 days", "30d", "In 30 days", "90d", "In 90 days", "365d", "In a year", "never", "Never")
	kindNames       = map[team.Kind]string{team.Remote: "At a URL", team.Command: "On the console's machine", team.Laptop: "On laptops"}
)

// Key turns a tool's name into a word that a form carries unchanged. Unkey turns it back.
func Key(name string) string { return url.QueryEscape(name) }

// Unkey undoes Key.
func Unkey(key string) string {
	name, _ := url.QueryUnescape(key) // a broken key names no tool
	return name
}
