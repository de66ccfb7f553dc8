package install

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/toolward/toolward/internal/sandbox"
	"github.com/toolward/toolward/internal/text/plain"
	"github.com/toolward/toolward/internal/text/textfile"
)

var (
	npmName = regexp.MustCompile(`^(@[\w~][\w.~-]*/)?[\w~][\w.~-]*$`)
	// A version, range or tag; never a URL or a path.
	npmVersion = regexp.MustCompile(`^([\w~^<>=*][\w.+~^<>=*| -]*)?$`)
	scopedName = regexp.MustCompile(`@[^/]+/[^/]+`)
	nodeScript = regexp.MustCompile(`^#!.*\bnode\b`)
)

func installNPM(ctx context.Context, backend sandbox.Backend, dir string, req Request) error {
	name, version := req.Package.Identifier, req.Package.Version
	if !npmName.MatchString(name) || !npmVersion.MatchString(version) {
		return fmt.Errorf("%q at %q is not the name and version of an npm package", name, version)
	}
	manifest := fmt.Sprintf(`{"private":true,"dependencies":{%q:%q}}`, name, cmp.Or(version, "latest"))
	if err := writeReadable(filepath.Join(dir, "package.json"), manifest); err != nil {
		return err
	}
	via, err := startRelay(req, relayNPM)
	if err != nil {
		return err
	}
	defer via.close()
	launch, err := npmLaunch(backend, dir, npmSettings(dir, via))
	if err != nil {
		return err
	}
	if err := run(ctx, launch, dir, via); err != nil {
		return err
	}
	return errors.Join(checkLock(dir), os.RemoveAll(filepath.Join(dir, ".cache")))
}

// writeReadable writes a file that the sandbox's user can read whatever the umask.
func writeReadable(name, text string) error {
	return errors.Join(os.WriteFile(name, []byte(text), 0o644), os.Chmod(name, 0o644))
}

// npmSettings leave npm nothing to do but unpack what the relay gives it. The allow settings
// are recent; for older versions git and the shell for scripts are named as files that do not exist.
func npmSettings(dir string, via *relay) []string {
	missing := filepath.Join(dir, "package.json", "none") // nothing can be made under a file
	settings := []string{
		"registry=" + via.origin + via.registry.EscapedPath(), "replace_registry_host=always",
		"proxy=" + via.origin, "https_proxy=" + via.origin,
		"ignore_scripts=true", "script_shell=" + missing, "git=" + missing,
		"allow_git=none", "allow_file=none", "allow_directory=none",
		"userconfig=" + filepath.Join(dir, ".user"), "globalconfig=" + filepath.Join(dir, ".global"),
		"cache=" + filepath.Join(dir, ".cache"), "audit=false", "fund=false", "update_notifier=false",
		"loglevel=error", "fetch_retries=1", "fetch_retry_mintimeout=1000",
	}
	for i, setting := range settings {
		settings[i] = "npm_config_" + setting
	}
	return settings
}

// npmLaunch runs npm in the sandbox, or beside it for a container, which cannot reach the relay.
func npmLaunch(backend sandbox.Backend, dir string, settings []string) (sandbox.Launch, error) {
	if backend.Native() {
		return backend.Prepare(sandbox.Spec{
			Command: []string{"npm", "install"}, Dir: dir, Writable: []string{dir},
			Env: settings, Network: true, Limits: installerLimits,
		})
	}
	own := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(strings.ToLower(entry), "=")
		return strings.HasPrefix(name, "npm_") || strings.HasSuffix(name, "_proxy")
	})
	return sandbox.Launch{Command: []string{"npm", "install", "--os=linux", "--libc=glibc"}, Env: append(own, settings...)}, nil
}

// relayNPM passes a request on to the same path under the registry.
func relayNPM(r *relay, w http.ResponseWriter, in *http.Request) error {
	base := r.registry
	if r.route != nil {
		var err error
		if base, err = url.Parse(r.route(scopedName.FindString(in.URL.Path))); err != nil {
			return errors.New("a scope's registry is not a URL")
		}
	}
	// npm may put the relay's path before that of a tarball in another registry.
	rest := in.URL.EscapedPath()
	for _, prefix := range slices.Compact([]string{r.registry.EscapedPath(), base.EscapedPath()}) {
		if strings.HasPrefix(rest, prefix) {
			rest = rest[len(prefix)-1:]
		}
	}
	target, err := url.Parse(strings.TrimSuffix(base.String(), "/") + rest)
	if err != nil || slices.Contains(strings.Split(in.URL.Path, "/"), "..") {
		return fmt.Errorf("it depends on %q, which is not a path in the registry", in.URL.Path)
	}
	resp, err := r.fetch(in.Context(), target, in.Header.Get("Accept"))
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	w.Header().Set("Content-Type", resp.Header.Get("Content-Type"))
	w.WriteHeader(resp.StatusCode)
	_, err = io.Copy(w, resp.Body)
	return err
}

// checkLock refuses an installation with any part that did not come through the relay.
func checkLock(dir string) error {
	data, err := os.ReadFile(filepath.Join(dir, "package-lock.json"))
	if err != nil {
		return err
	}
	var lock struct {
		Packages map[string]struct{ Resolved string }
	}
	if err := json.Unmarshal(data, &lock); err != nil {
		return fmt.Errorf("read npm's lock file: %w", err)
	}
	for _, entry := range lock.Packages {
		if from := entry.Resolved; from != "" && !strings.HasPrefix(from, "http://") && !strings.HasPrefix(from, "https://") {
			return fmt.Errorf("it depends on code at %s, outside the registry", plain.Line(from))
		}
	}
	return nil
}

func openNPM(root *os.Root, pkg, asked string) (Program, error) {
	folder := path.Join("node_modules", pkg)
	data, err := root.ReadFile(path.Join(folder, "package.json"))
	if err != nil {
		return Program{}, err
	}
	var manifest struct {
		Version string
		Bin     json.RawMessage
	}
	if err := json.Unmarshal(textfile.ToUTF8(data), &manifest); err != nil {
		return Program{}, fmt.Errorf("read package.json: %w", err)
	}
	var only string
	var programs map[string]string
	if json.Unmarshal(manifest.Bin, &programs) != nil && json.Unmarshal(manifest.Bin, &only) == nil {
		programs = map[string]string{path.Base(pkg): only}
	}
	name, err := choose(slices.Collect(maps.Keys(programs)), pkg, asked)
	if err != nil {
		return Program{}, err
	}
	command, err := npmCommand(root, path.Join(folder, programs[name]))
	return Program{Spec: sandbox.Spec{Command: command}, Version: manifest.Version}, err
}

// npmCommand never makes a package's own file the program: the sandbox
// would bring in whatever interpreter the file's first line asked for.
func npmCommand(root *os.Root, name string) ([]string, error) {
	file, err := root.Open(name)
	if err != nil {
		return nil, fmt.Errorf("its program is missing, and may be made by an install script: %w", err)
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, 128))
	full := filepath.Join(root.Name(), filepath.FromSlash(name))
	if strings.HasSuffix(name, "js") || nodeScript.Match(head) {
		return []string{"node", full}, nil
	}
	return []string{"/bin/sh", "-c", `exec "$0" "$@"`, full}, nil
}
