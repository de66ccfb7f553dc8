// Package npmrc finds the registries and credentials that npm itself would use.
package npmrc

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/toolward/toolward/internal/text/textfile"
)

// ErrNoRegistry means that nothing names a registry.
var ErrNoRegistry = errors.New("no npm registry is configured: pass --npm-registry URL, or install npm")

// A Config is npm's settings.
type Config struct {
	values map[string]string
	forced bool // the operator named the registry, which then serves every scope
}

// Load reads the settings in npm's order: the environment, the project's
// .npmrc, the user's, the global one. If those name no registry, npm is asked
// for its default. A registry given here replaces them all, but keeps their credentials.
func Load(ctx context.Context, registry string) (*Config, error) {
	c := &Config{values: map[string]string{}, forced: registry != ""}
	c.set("registry", registry)
	for _, variable := range os.Environ() {
		const prefix = "npm_config_"
		if key, value, _ := strings.Cut(variable, "="); len(key) > len(prefix) && strings.EqualFold(key[:len(prefix)], prefix) {
			c.set(key[len(prefix):], value)
		}
	}
	home, _ := os.UserHomeDir() // with no home there is no file to read
	for _, path := range []string{projectFile(), cmp.Or(c.values["userconfig"], filepath.Join(home, ".npmrc")), c.values["globalconfig"]} {
		if err := c.readFile(path); err != nil {
			return nil, fmt.Errorf("read %s: %w", path, err)
		}
	}
	if c.set("registry", c.askNPM(ctx)); c.values["registry"] == "" {
		return nil, ErrNoRegistry
	}
	for _, address := range c.Registries() {
		if u, err := url.Parse(address); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
			return nil, errors.New("the npm registry must be an http:// or https:// URL")
		}
	}
	return c, nil
}

// Registry returns the base URL, ending in a slash, of the registry that holds
// a package. Scoped means that it is not the general one, and so may be private.
func (c *Config) Registry(name string) (base string, scoped bool) {
	base = c.values["registry"]
	if scope, _, ok := strings.Cut(name, "/"); ok && !c.forced {
		if own := c.values[strings.ToLower(scope)+":registry"]; own != "" {
			base, scoped = own, strings.TrimRight(own, "/") != strings.TrimRight(base, "/")
		}
	}
	return strings.TrimRight(base, "/") + "/", scoped
}

// Registries returns every registry that [Config.Registry] may give.
func (c *Config) Registries() []string {
	all := []string{c.values["registry"]}
	for key, value := range c.values {
		if !c.forced && strings.HasPrefix(key, "@") && strings.HasSuffix(key, ":registry") {
			all = append(all, value)
		}
	}
	return all
}

// Authorization returns the header to send to address: that of the longest
// configured prefix of it, or none.
func (c *Config) Authorization(address string) string {
	u, err := url.Parse(address)
	plainHTTP := func(registry string) bool { return strings.HasPrefix(registry+"/", "http://"+u.Host+"/") }
	if err != nil || u.Scheme != "https" && !slices.ContainsFunc(c.Registries(), plainHTTP) {
		return "" // metadata must not be able to make a token travel in the clear
	}
	for prefix := strings.ToLower("//" + u.Host + u.Path); len(prefix) > len("//"); prefix = prefix[:strings.LastIndex(prefix, "/")] {
		get := func(key string) string { return cmp.Or(c.values[prefix+"/:"+key], c.values[prefix+":"+key]) }
		password, _ := base64.StdEncoding.DecodeString(get("_password")) // a bad one is no password
		switch {
		case get("_authtoken") != "":
			return "Bearer " + get("_authtoken")
		case get("_auth") != "":
			return "Basic " + get("_auth")
		case get("username") != "" && len(password) > 0:
			return "Basic " + base64.StdEncoding.EncodeToString([]byte(get("username")+":"+string(password)))
		}
	}
	return ""
}

// set keeps the first value that a key is given.
func (c *Config) set(key, value string) {
	if key = strings.ToLower(key); value != "" && c.values[key] == "" {
		c.values[key] = value
	}
}

func (c *Config) readFile(path string) error {
	if path == "" {
		return nil
	}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	lines := strings.FieldsFunc(string(textfile.ToUTF8(data)), func(r rune) bool { return r == '\n' || r == '\r' })
	// Within one file the last line wins.
	for i := len(lines) - 1; i >= 0; i-- {
		line := strings.TrimSpace(lines[i])
		if key, value, ok := strings.Cut(line, "="); ok && line[0] != '#' && line[0] != ';' {
			c.set(expand(strings.TrimSpace(key)), expand(unquote(strings.TrimSpace(value))))
		}
	}
	return nil
}

var variable = regexp.MustCompile(`\$\{([^}?]+)\??\}`)

func expand(s string) string {
	return variable.ReplaceAllStringFunc(s, func(match string) string { return os.Getenv(variable.FindStringSubmatch(match)[1]) })
}

func unquote(value string) string {
	if value != "" && (value[0] == '"' || value[0] == '\'') {
		if end := strings.LastIndexByte(value, value[0]); end > 0 {
			return value[1:end]
		}
	}
	if comment := strings.IndexAny(value, ";#"); comment >= 0 {
		value = value[:comment]
	}
	return strings.TrimSpace(value)
}

// projectFile returns the .npmrc of the nearest folder with a package.json, else of the working directory.
func projectFile() string {
	dir, err := os.Getwd()
	for ; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "package.json")); err == nil {
			return filepath.Join(dir, ".npmrc")
		}
	}
	return ".npmrc"
}

// askNPM returns npm's own answer, if no setting has given one.
func (c *Config) askNPM(ctx context.Context) string {
	if c.values["registry"] != "" {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	out, err := exec.CommandContext(ctx, "npm", "config", "get", "registry", "--no-update-notifier").Output()
	if answer := strings.TrimSpace(string(out)); err == nil && answer != "undefined" {
		return answer
	}
	return ""
}

// SignIn returns a transport that adds to each request what npm would send to that address.
func (c *Config) SignIn(next http.RoundTripper) http.RoundTripper { return signedIn{c, next} }

type signedIn struct {
	config *Config
	next   http.RoundTripper
}

func (s signedIn) RoundTrip(req *http.Request) (*http.Response, error) {
	if authorization := s.config.Authorization(req.URL.String()); authorization != "" {
		req = req.Clone(req.Context())
		req.Header.Set("Authorization", authorization)
	}
	return s.next.RoundTrip(req)
}

func (s signedIn) CloseIdleConnections() { (&http.Client{Transport: s.next}).CloseIdleConnections() }
