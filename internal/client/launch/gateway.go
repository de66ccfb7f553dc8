package launch

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/toolward/toolward/internal/client/clientconfig"
)

// The variables in which a gateway takes a remote server's address and headers. Unlike arguments, other users cannot read them.
const (
	UpstreamVariable = "TOOLWARD_UPSTREAM"
	HeaderVariable   = "TOOLWARD_HEADER"
)

// A Gateway is a "toolward gateway" that an entry starts its server through.
type Gateway struct {
	Policy    string `json:"policy,omitempty"`    // a path
	Enrolment string `json:"enrolment,omitempty"` // a path; with it, a console may put another policy in that one's place
	Observe   bool   `json:"observe"`
	Sandboxed bool   `json:"sandboxed"`
	Name      string `json:"-"` // the server's, in counters and the log
	Memory    string `json:"-"` // equal for the gateways that share one
	// Flags are the arguments after "gateway", up to any "--".
	Flags []string `json:"-"`
}

// IsToolward reports whether a command is named like this program.
func IsToolward(command string) bool { return strings.HasPrefix(programName(command), "toolward") }

// Unwrap returns the entry as it would be without its gateway, and that gateway, which is nil if there is none.
// It goes by what the entry says; [Origin.Verify] tells whether that is so.
func Unwrap(e clientconfig.Entry) (clientconfig.Entry, *Gateway) {
	if len(e.Argv) < 2 || !IsToolward(e.Argv[0]) || e.Argv[1] != "gateway" {
		return e, nil
	}
	g := &Gateway{Flags: e.Argv[2:]}
	e.Argv = nil
	if dash := slices.Index(g.Flags, "--"); dash >= 0 {
		g.Flags, e.Argv = g.Flags[:dash], g.Flags[dash+1:]
	}
	s := gatewaySettings{g.Flags, e.Env}
	g.Policy, g.Observe, g.Sandboxed = s.value("policy"), s.on("observe"), s.on("sandbox")
	g.Enrolment = s.value("enrolment")
	g.Name, g.Memory = s.value("name"), cmp.Or(s.value("agent"), s.value("grant"), "local")+" in "+s.value("db")
	e.URL, e.Transport, e.BearerVariable = s.value("upstream"), s.value("upstream-transport"), s.value("bearer-env")
	e.Headers, e.HeaderVariables = s.pairs("header", ":"), s.pairs("header-env", "=")
	e.Env = slices.DeleteFunc(slices.Clone(e.Env), func(v clientconfig.Setting) bool { return v.Name == UpstreamVariable || v.Name == HeaderVariable })
	if (len(e.Argv) == 0) == (e.URL == "") {
		e.Fault = "its gateway must name one server"
	}
	return e, g
}

// isSwitch reports whether a flag of the gateway takes no value.
func isSwitch(flag string) bool {
	return slices.Contains(Switches, strings.TrimPrefix(flag, "--"))
}

// Switches are the gateway's flags that take no value.
var Switches = []string{"observe", "sandbox", "sandbox-network", "elicit", "notify", "log-values"}

// gatewaySettings reads flags as the gateway does: from its arguments, or else its environment.
type gatewaySettings struct {
	args []string
	env  []clientconfig.Setting
}

func (s gatewaySettings) values(name string) (values []string) {
	for i, arg := range s.args {
		if value, joined := strings.CutPrefix(arg, "--"+name+"="); joined {
			values = append(values, value)
		} else if arg == "--"+name && isSwitch(arg) {
			values = append(values, "true")
		} else if arg == "--"+name && i+1 < len(s.args) {
			values = append(values, s.args[i+1])
		}
	}
	if len(values) > 0 {
		return values
	}
	return strings.Split(clientconfig.Lookup(s.env, "TOOLWARD_"+strings.ReplaceAll(name, "-", "_")), "\n")
}

func (s gatewaySettings) value(name string) string {
	values := s.values(name)
	return values[len(values)-1]
}

// on takes a value that it cannot read, such as a variable, as on.
func (s gatewaySettings) on(name string) bool {
	on, err := strconv.ParseBool(s.value(name))
	return on || err != nil && s.value(name) != ""
}

func (s gatewaySettings) pairs(name, separator string) (pairs []clientconfig.Setting) {
	for _, line := range s.values(name) {
		if key, value, ok := strings.Cut(line, separator); ok {
			pairs = append(pairs, clientconfig.Setting{Name: strings.TrimSpace(key), Value: strings.TrimSpace(value)})
		}
	}
	return pairs
}
