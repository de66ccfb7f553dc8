package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"time"
)

var setupLink = regexp.MustCompile(`/console/setup\?token=(\S+)\s`)

// A grant is where a client of the hosted gateway calls, and with what.
type grant struct{ URL, Token string }

// host starts "toolward serve", registers the echo server in its console and returns a grant for it.
func (b *bench) host(echo string) (g grant, err error) {
	site, err := b.serve("hosted", b.toolward, "serve", "--db", filepath.Join(b.dir, "hosted.db"), "--listen", anyAddress, "--upstream-allow", echo)
	if err != nil {
		return g, err
	}
	if g.Token, err = b.setupToken(); err != nil {
		return g, err
	}
	// The first reply has the administrator's token, and the last has the grant's.
	for _, step := range []struct {
		path string
		form map[string]string
	}{
		{"/setup", map[string]string{"token": g.Token, "name": "Bench", "email": "bench@example.com", "password": "for a benchmark only", "organization": "bench"}},
		{"/orgs/bench/servers", map[string]string{"name": "echo", "url": echo}},
		{"/orgs/bench/servers/echo/policies", map[string]string{"name": "default", "text": string(b.policy)}},
		{"/orgs/bench/servers/echo/grants", map[string]string{"name": "load", "policy": "default"}},
	} {
		if err := g.post(site+"/api/console"+step.path, step.form); err != nil {
			return g, fmt.Errorf("set up the console: %s: %w", step.path, err)
		}
	}
	u, err := url.Parse(g.URL)
	if err != nil {
		return g, err
	}
	g.URL = site + u.Path
	return g, nil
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

// post calls the console with g's token, and updates g from the reply.
func (g *grant) post(url string, form map[string]string) error {
	body, _ := json.Marshal(form) // strings always marshal
	req, err := http.NewRequest(http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header = http.Header{"Content-Type": {"application/json"}, "Authorization": {"Bearer " + g.Token}}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if body, err = io.ReadAll(resp.Body); err == nil && resp.StatusCode/100 != 2 {
		err = fmt.Errorf("HTTP %d: %s", resp.StatusCode, body)
	}
	if err != nil {
		return err
	}
	return json.Unmarshal(body, g)
}
