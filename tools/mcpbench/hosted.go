package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"golang.org/x/oauth2"

	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/team/authserver"
)

const hostedServers = 20

var setupLink = regexp.MustCompile(`/console/setup\?token=(\S+)\s`)

// A site is a running "toolward serve", whose one member has been given every server.
type site struct {
	ctx          context.Context
	url, session string
	prefixes     []string // of each server's tools at /mcp
	serverPath   string   // of the last server
	grant        string   // a token for it
}

type form = map[string]any

// An answer holds what is needed from any of the site's.
type answer struct {
	URL, Token, Redirect string
	ClientID             string `json:"client_id"`
}

// host starts "toolward serve", and registers the echo server in its console under many names.
func (b *bench) host(echo string) (s *site, err error) {
	s = &site{ctx: b.ctx}
	if s.url, err = b.serve("hosted", b.toolward, "serve", "--db", filepath.Join(b.dir, "hosted.db"), "--listen", anyAddress, "--upstream-allow", echo); err != nil {
		return nil, err
	}
	token, err := b.setupToken()
	var last answer
	step := func(path string, fields form) {
		if err == nil {
			last, err = s.post("/api/console"+path, fields)
		}
	}
	step("/setup", form{"token": token, "name": "Bench", "email": "bench@example.com", "password": "for a benchmark only", "organization": "bench"})
	s.session = last.Token
	var name string
	for i := range hostedServers {
		name = fmt.Sprint("echo", i)
		s.prefixes = append(s.prefixes, name+"__")
		step("/orgs/bench/servers", form{"name": name, "url": echo})
		step("/orgs/bench/servers/"+name+"/policies", form{"name": "default", "text": string(b.policy)})
		step("/orgs/bench/groups/"+team.Everyone+"/servers", form{"server": name, "policy": "default"})
	}
	if step("/orgs/bench/servers/"+name+"/grants", form{"name": "load", "policy": "default"}); err != nil {
		return nil, fmt.Errorf("set up the console: %w", err)
	}
	u, err := url.Parse(last.URL)
	if err != nil {
		return nil, err
	}
	s.serverPath, s.grant = u.Path, last.Token
	return s, nil
}

func (b *bench) setupToken() (string, error) {
	var printed []byte
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		printed, _ = os.ReadFile(b.logOf("hosted"))
		if match := setupLink.FindSubmatch(printed); match != nil {
			return string(match[1]), nil
		}
	}
	return "", fmt.Errorf("the site printed no set-up link:\n%s", printed)
}

// signIn returns an access token for a path, as the member's MCP client would get one.
func (s *site) signIn(path string) (string, error) {
	const callback = "http://127.0.0.1/callback" // never visited
	client, err := s.post(authserver.RegisterPath, form{"client_name": "mcpbench", "redirect_uris": []string{callback}, "token_endpoint_auth_method": "none"})
	if err != nil {
		return "", err
	}
	config := oauth2.Config{ClientID: client.ClientID, RedirectURL: callback, Endpoint: oauth2.Endpoint{TokenURL: s.url + authserver.TokenPath, AuthStyle: oauth2.AuthStyleInParams}}
	verifier, audience := oauth2.GenerateVerifier(), oauth2.SetAuthURLParam("resource", s.url+path)
	consent, err := s.post("/api"+authserver.AuthorizePath, form{"request": config.AuthCodeURL("", oauth2.S256ChallengeOption(verifier), audience)[1:], "decision": "allow"})
	if err != nil {
		return "", err
	}
	back, err := url.Parse(consent.Redirect)
	if err != nil {
		return "", err
	}
	token, err := config.Exchange(s.ctx, back.Query().Get("code"), oauth2.VerifierOption(verifier), audience)
	if err != nil {
		return "", fmt.Errorf("sign in for %s: %w", path, err)
	}
	return token.AccessToken, nil
}

// post calls the site as its member.
func (s *site) post(path string, fields form) (a answer, err error) {
	body, _ := json.Marshal(fields) // strings always marshal
	req, err := http.NewRequestWithContext(s.ctx, http.MethodPost, s.url+path, bytes.NewReader(body))
	if err != nil {
		return a, err
	}
	req.Header = http.Header{"Content-Type": {"application/json"}, "Authorization": {"Bearer " + s.session}}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return a, err
	}
	defer resp.Body.Close()
	if body, err = io.ReadAll(resp.Body); err == nil && resp.StatusCode/100 != 2 {
		err = fmt.Errorf("%s: HTTP %d: %s", path, resp.StatusCode, body)
	}
	if err != nil {
		return a, err
	}
	err = json.Unmarshal(body, &a)
	return a, err
}
