package oauth

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// maxScopes is how many scopes a server can have a login remember.
const maxScopes = 100

var scopeToken = regexp.MustCompile(`^[!#-\[\]-~]{1,200}$`) // RFC 6749, section 3.3

// A ScopeError means that the server wants scopes that the token lacks. The next sign-in asks for them too.
type ScopeError struct{ Scopes []string }

func (e *ScopeError) Error() string {
	return fmt.Sprintf("%v, since the server wants more permissions (%s)", ErrLoginNeeded, describe(strings.Join(e.Scopes, " ")))
}

func (e *ScopeError) Unwrap() error { return ErrLoginNeeded }

// Lacking returns the scopes that the server has demanded and that the sign-in did not ask for.
func (c Credentials) Lacking() []string {
	return slices.DeleteFunc(slices.Clone(c.Demanded), func(scope string) bool { return slices.Contains(c.Scopes, scope) })
}

func union(lists ...[]string) (all []string) {
	for _, scope := range slices.Concat(lists...) {
		if !slices.Contains(all, scope) {
			all = append(all, scope)
		}
	}
	return all
}

// scopes returns what to ask for. A step up keeps what the earlier login had, so that it breaks no other call.
func (r Request) scopes(resource resourceMetadata, issuer issuerMetadata) []string {
	if len(r.Scopes) > 0 {
		return union(r.Scopes, r.Earlier.Demanded)
	}
	scopes := resource.ScopesSupported
	if len(r.Earlier.Demanded) > 0 {
		scopes = union(scopes, r.Earlier.Scopes, r.Earlier.Demanded)
	}
	// Some issuers give a refresh token only for this scope.
	if len(scopes) > 0 && slices.Contains(issuer.ScopesSupported, "offline_access") {
		scopes = union(scopes, []string{"offline_access"})
	}
	return scopes
}

// demandedScopes returns the scopes for want of which a request was refused, if it was.
func demandedScopes(resp *http.Response) []string {
	if resp.StatusCode != http.StatusForbidden || challenge(resp.Header, "error") != "insufficient_scope" {
		return nil
	}
	scopes := slices.DeleteFunc(strings.Fields(challenge(resp.Header, "scope")), func(scope string) bool { return !scopeToken.MatchString(scope) })
	return scopes[:min(len(scopes), maxScopes)]
}

// noteDemand stores scopes for the next sign-in, and returns the error for the request that needed them.
func (t *Transport) noteDemand(ctx context.Context, scopes []string) error {
	unlock, err := t.store.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	c, err := t.store.Load(ctx)
	if all := union(c.Demanded, scopes); err == nil && c.TokenURL != "" && len(all) > len(c.Demanded) && len(all) <= maxScopes {
		c.Demanded = all
		err = t.store.Save(ctx, c)
	}
	if err != nil {
		return fmt.Errorf("note the scopes that the server wants: %w", err)
	}
	t.cached.Store(nil) // so that the new sign-in is used at once
	return &ScopeError{scopes}
}
