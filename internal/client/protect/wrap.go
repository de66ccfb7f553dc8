package protect

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/toolward/toolward/internal/client/clientconfig"
	"github.com/toolward/toolward/internal/client/launch"
	"github.com/toolward/toolward/internal/text/document"
)

// wrapLocal makes the command the first argument after the gateway's. All else stays, so the client still expands it.
func wrapLocal(d *document.Document, e clientconfig.Entry, program string, flags []string, r *record) error {
	holder, key := e.Holder()
	if list, _ := e.ArgumentList(); e.Listed {
		return d.Splice(list, 0, 0, document.QuoteAll(slices.Concat([]string{program}, flags, []string{"--"}))...)
	}
	prefix := append(document.QuoteAll(flags), document.Quote("--"), d.Raw(d.Root.Get(holder...).Get(key)))
	command := document.Field{Key: key, Raw: document.Quote(program)}
	if args := d.Root.Get(holder...).Get("args"); args == nil || args.Kind == document.Null {
		r.NoArgs = true
		return d.Replace(holder, []string{key, "args"}, command, document.Field{Key: "args", Raw: document.List(prefix...)})
	}
	return errors.Join(d.Set(holder, command), d.Splice(slices.Concat(holder, []string{"args"}), 0, 0, prefix...))
}

var (
	// remoteKeys are the members that a remote entry loses. Some clients reject a command beside any of them.
	remoteKeys = slices.Concat(clientconfig.URLKeys, clientconfig.HeaderKeys, gatewayKeys, oauthKeys,
		[]string{"transport", "bearer_token_env_var", "env_http_headers"})
	// oauthKeys set up the client's own sign-in.
	oauthKeys = []string{"oauth", "auth", "scopes", "oauth_resource"}
	// gatewayKeys are those that it gains.
	gatewayKeys = []string{"type", "command", "args", "env", "environment", "env_vars"}
	// clientOnlyKeys are ways to authenticate that only the client can carry out.
	clientOnlyKeys = []string{"headersHelper", "authProviderType", "bearer_token"}
	// machineVariables say how to reach the network, whom to trust there, and where the saved sign-ins are.
	// Codex hands a command none of them unless it is asked to.
	machineVariables = []string{
		"HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY", "https_proxy", "http_proxy", "no_proxy", "SSL_CERT_FILE", "SSL_CERT_DIR",
		"XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME",
	}
)

// wrapRemote turns a URL into a command. The URL and the headers go in its environment, out of other users' sight.
func wrapRemote(d *document.Document, e clientconfig.Entry, client clientconfig.Client, program string, flags []string, r *record) error {
	if strings.HasPrefix(e.URL, "ws") || e.Transport == "ws" {
		return errors.New("the gateway does not speak WebSocket")
	} else if e.MisnamesVariable() {
		return errors.New("it seems to have a secret where a variable's name belongs")
	}
	for _, m := range d.Root.Get(e.Path...).Children {
		if slices.Contains(clientOnlyKeys, m.Key) {
			return fmt.Errorf("the gateway cannot take over its %q", m.Key)
		} else if slices.Contains(remoteKeys, m.Key) {
			r.Fields = append(r.Fields, document.Field{Key: m.Key, Raw: d.Raw(m)})
		}
	}
	more, variables := remoteFlags(e)
	if client == clientconfig.Codex {
		variables = append(variables, machineVariables...)
	}
	fields := []document.Field{
		{Key: "command", Raw: document.Quote(program)},
		{Key: "args", Raw: document.List(document.QuoteAll(slices.Concat(flags, more))...)},
		{Key: "env", Raw: table(d, remoteEnv(e))},
	}
	local := "stdio"
	if e.Listed || client == clientconfig.OpenCode {
		local, fields = "local", []document.Field{
			{Key: "command", Raw: document.List(document.QuoteAll(slices.Concat([]string{program}, flags, more))...)},
			{Key: "environment", Raw: table(d, remoteEnv(e))},
		}
	}
	if len(variables) > 0 {
		fields = append(fields, document.Field{Key: "env_vars", Raw: document.List(document.QuoteAll(variables)...)})
	}
	if i := slices.IndexFunc(r.Fields, func(f document.Field) bool { return f.Key == "type" }); i >= 0 {
		fields = slices.Insert(fields, min(i, len(fields)), document.Field{Key: "type", Raw: document.Quote(local)})
	}
	r.Upstream, r.Headers, r.Variables, r.Env = sum(e.URL), sum(headerLines(e.Headers)), variablesSum(e), sum(headerLines(e.Env))
	return d.Replace(e.Path, remoteKeys, fields...)
}

// remoteFlags also returns the variables that the client must hand on.
func remoteFlags(e clientconfig.Entry) (flags, variables []string) {
	if e.Transport == "sse" {
		flags = append(flags, "--upstream-transport=sse")
	}
	if e.BearerVariable != "" {
		flags, variables = append(flags, "--bearer-env="+e.BearerVariable), append(variables, e.BearerVariable)
	}
	for _, h := range e.HeaderVariables {
		flags, variables = append(flags, "--header-env="+h.Name+"="+h.Value), append(variables, h.Value)
	}
	return flags, variables
}

func variablesSum(e clientconfig.Entry) string {
	return sum(e.BearerVariable + "\n" + headerLines(e.HeaderVariables))
}

func remoteEnv(e clientconfig.Entry) []clientconfig.Setting {
	env := append(slices.Clone(e.Env), clientconfig.Setting{Name: launch.UpstreamVariable, Value: e.URL})
	if len(e.Headers) > 0 {
		env = append(env, clientconfig.Setting{Name: launch.HeaderVariable, Value: headerLines(e.Headers)})
	}
	return env
}

func headerLines(headers []clientconfig.Setting) string {
	lines := make([]string, len(headers))
	for i, h := range headers {
		lines[i] = strings.TrimSpace(h.Name) + ": " + strings.TrimSpace(h.Value)
	}
	return strings.Join(lines, "\n")
}

func table(d *document.Document, settings []clientconfig.Setting) string {
	fields := make([]document.Field, len(settings))
	for i, s := range settings {
		fields[i] = document.Field{Key: s.Name, Raw: document.Quote(s.Value)}
	}
	return d.Table(fields...)
}
