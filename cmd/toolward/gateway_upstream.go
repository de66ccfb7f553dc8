package main

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"golang.org/x/net/http/httpguts"

	"github.com/toolward/toolward/gateway"
	"github.com/toolward/toolward/internal/mcp/transport"
)

// upstreamFlags say which server a gateway stands in front of.
type upstreamFlags struct {
	url, protocol string
	headers       []string
}

func (f *upstreamFlags) declare(flags *pflag.FlagSet) {
	flags.StringVar(&f.url, "upstream", "", "`URL` of a remote server")
	flags.StringVar(&f.protocol, "upstream-transport", "auto", "`kind` of the remote server: auto, http or sse")
	flags.StringArrayVar(&f.headers, "header", nil, "`'Name: value'` to send to the remote server, such as its credentials; may be repeated")
}

func (f *upstreamFlags) apply(s *standalone, argv []string) error {
	switch {
	case len(argv) > 0 && s.cmd.ArgsLenAtDash() != 0:
		return usageErrorf("put -- before the server's command")
	case (len(argv) == 0) == (f.url == ""):
		return usageErrorf("name one server: --upstream URL, or -- and its command")
	case f.url != "":
		return f.useRemote(s)
	case len(f.headers) > 0:
		return usageErrorf("--header needs --upstream; a local server takes its credentials from the environment")
	}
	s.argv = argv
	s.config.Server = cmp.Or(s.config.Server, gateway.CommandName(argv))
	s.command = func() (*exec.Cmd, error) {
		child := exec.Command(argv[0], argv[1:]...)
		child.Stderr = s.cmd.ErrOrStderr()
		// The gateway's own settings may hold tokens. The database's place is kept for "toolward mcp".
		child.Env = slices.DeleteFunc(os.Environ(), func(v string) bool {
			return strings.HasPrefix(v, "TOOLWARD_") && !strings.HasPrefix(v, "TOOLWARD_DB=")
		})
		return child, child.Err
	}
	return nil
}

func (f *upstreamFlags) useRemote(s *standalone) error {
	u, err := url.Parse(f.url)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return usageErrorf("--upstream must be an http or https URL")
	}
	protocol, ok := map[string]transport.Protocol{"auto": transport.Auto, "http": transport.Streamable, "sse": transport.SSE}[f.protocol]
	if !ok {
		return usageErrorf("--upstream-transport must be auto, http or sse")
	}
	header := http.Header{}
	for i, line := range f.headers {
		if err := addUpstreamHeader(header, line); err != nil {
			return usageErrorf("--header number %d %v", i+1, err) // not its text, which is a secret
		}
	}
	s.config.Server = cmp.Or(s.config.Server, gateway.URLName(u))
	s.config.SignInHint = `give it credentials with --header, or sign in with "toolward login URL"`
	s.remote = &transport.Remote{URL: f.url, Protocol: protocol, Header: header, MaxSize: s.config.MaxSize, Listen: true}
	return nil
}

func addUpstreamHeader(header http.Header, line string) error {
	name, value, ok := strings.Cut(line, ":")
	name, value = http.CanonicalHeaderKey(strings.TrimSpace(name)), strings.TrimSpace(value)
	if !ok || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
		return fmt.Errorf("must have the form %q", "Name: value")
	}
	if name == transport.HeaderSession || name == transport.HeaderMethod || name == transport.HeaderName {
		return fmt.Errorf("sets %s, which belongs to the protocol", name)
	}
	header.Add(name, value)
	return nil
}
