package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"path/filepath"
	"time"

	"github.com/adrg/xdg"
	"github.com/spf13/cobra"

	"github.com/toolward/toolward/internal/mcp/oauth"
	"github.com/toolward/toolward/internal/mcp/transport"
	"github.com/toolward/toolward/internal/netguard"
	"github.com/toolward/toolward/internal/text/plain"
)

type loginFlags struct {
	request oauth.Request
	port    int
	allow   []string
}

func newLoginCommand() *cobra.Command {
	var f loginFlags
	cmd := &cobra.Command{
		Use:   "login URL",
		Short: "Sign in to a remote MCP server that uses OAuth",
		Long: `Sign in to a remote MCP server that uses OAuth.

It prints a link to open in a browser, and saves the tokens in a file that only
you can read. "toolward gateway --upstream URL" then sends and refreshes them.`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0]) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.request.ClientID, "oauth-client-id", "", "the `id` of a client that you registered (default: register one)")
	flags.StringVar(&f.request.ClientSecret, "oauth-client-secret", "", "that client's `secret`, best given in the environment")
	flags.StringArrayVar(&f.request.Scopes, "oauth-scope", nil, "ask for this `scope` (repeatable; default: what the server asks for)")
	flags.StringVar(&f.request.ClientDocument, "oauth-client-document", "", "the `URL` of a client ID metadata document, for a provider that reads those")
	flags.StringVar(&f.request.Issuer, "oauth-provider", "", "the issuer `URL` of a provider that you trust (default: the one that the server names)")
	flags.BoolVar(&f.request.OmitResource, "oauth-omit-resource", false, "send that provider no resource indicator")
	flags.IntVar(&f.port, "oauth-port", 0, "loopback `port` for the browser to come back to (default: any)")
	flags.StringArrayVar(&f.allow, "oauth-allow", nil, "let the authorization server be at this private `URL or range` (repeatable)")
	return cmd
}

func (f *loginFlags) run(cmd *cobra.Command, address string) error {
	if u, err := url.Parse(address); err != nil || u.Host == "" {
		return usageErrorf("give the server's URL, such as https://example.com/mcp")
	}
	guard, err := netguard.New(append(f.allow, address)...)
	if err != nil {
		return usageErrorf("%w", err)
	}
	ctx, cancel := context.WithTimeoutCause(cmd.Context(), 10*time.Minute, errors.New("the sign-in was not finished within 10 minutes"))
	defer cancel()
	store := loginStore(address)
	f.request.Server = address
	f.request.Earlier, _ = store.Load(ctx) // a damaged one is replaced
	credentials, err := oauth.SignIn(ctx, guard.Client(0), f.request, f.port, func(link string) {
		fmt.Fprintln(cmd.ErrOrStderr(), "Open this link in a browser on this machine:")
		fmt.Fprintln(cmd.OutOrStdout(), plain.Line(link))
	})
	if errors.Is(err, netguard.ErrBlocked) {
		return fmt.Errorf("%w; if that is your own authorization server, name it with --oauth-allow", err)
	} else if errors.Is(err, oauth.ErrNameProvider) {
		return fmt.Errorf("%w with --oauth-provider URL", err)
	} else if err != nil {
		return err
	}
	if err := whileLocked(ctx, store, func() error { return store.Save(ctx, credentials) }); err != nil {
		return fmt.Errorf("save the login: %w", err)
	}
	fmt.Fprintln(cmd.ErrOrStderr(), "Signed in. The tokens are in", store.Path())
	return nil
}

func newLogoutCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "logout URL",
		Short: "Forget the saved sign-in to a remote MCP server",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			store := loginStore(args[0])
			err := whileLocked(cmd.Context(), store, store.Remove)
			if errors.Is(err, fs.ErrNotExist) {
				return errors.New("no login is saved for that URL")
			}
			return err
		},
	}
}

func loginStore(address string) oauth.FileStore {
	return oauth.NewFileStore(filepath.Join(xdg.DataHome, "toolward", "logins"), address)
}

// whileLocked keeps a refresh that is under way from undoing the change.
func whileLocked(ctx context.Context, store oauth.Store, change func() error) error {
	unlock, err := store.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	return change()
}

// signedInClient returns a client that sends the tokens that "toolward login" saved for address, or nil if it saved none.
func signedInClient(ctx context.Context, address string) (*http.Client, error) {
	store := loginStore(address)
	saved, err := store.Load(ctx)
	if err != nil || saved.TokenURL == "" {
		return nil, withLoginAdvice(err)
	}
	// The token endpoint passed the guard when the user signed in.
	guard, err := netguard.New(address, saved.TokenURL)
	if err != nil {
		return nil, err
	}
	return &http.Client{Transport: loginAdvice{oauth.NewTransport(store, guard.Transport(), guard.Client(0))}}, nil
}

// loginAdvice says how to sign in again, and that the call did not run.
type loginAdvice struct{ next http.RoundTripper }

func (l loginAdvice) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := l.next.RoundTrip(req)
	if errors.Is(err, oauth.ErrLoginNeeded) {
		err = fmt.Errorf("%w: %w", transport.ErrNotSent, withLoginAdvice(err))
	}
	return resp, err
}

func withLoginAdvice(err error) error {
	if errors.Is(err, oauth.ErrLoginNeeded) {
		return fmt.Errorf(`%w; run "toolward login" with the server's URL`, err)
	}
	return err
}
