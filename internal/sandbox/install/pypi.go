package install

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"html"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/PuerkitoBio/goquery"

	"github.com/toolward/toolward/internal/sandbox"
	"github.com/toolward/toolward/internal/text/plain"
)

// maxWheel is the largest wheel that is read; it is held in memory while it is checked.
const maxWheel = 256 << 20

var (
	pypiName       = regexp.MustCompile(`^[A-Za-z0-9][\w.-]*$`)
	pypiVersion    = regexp.MustCompile(`^[\w.!+-]*$`)
	nameSeparators = regexp.MustCompile(`[-_.]+`)
	// "name @ URL", on one line or folded over several. A marker, after ";", may hold anything.
	directDependency = regexp.MustCompile(`(?im)^Requires-Dist\s*:(?:[^;\r\n]|\r?\n[ \t])*@.*`)
	consoleScripts   = regexp.MustCompile(`(?s)\[console_scripts\](.*?)(\n\[|$)`)
	scriptEntry      = regexp.MustCompile(`(?m)^\s*(\w[\w.-]*)\s*=`)
)

// installWheels installs only wheels, which are unpacked; any other form of package runs code to be built.
func installWheels(ctx context.Context, backend sandbox.Backend, dir string, req Request) error {
	if !backend.Native() {
		return errors.New("PyPI packages need the bubblewrap back end, since wheels are chosen for the Python that will run them")
	}
	name, version := req.Package.Identifier, req.Package.Version
	if !pypiName.MatchString(name) || !pypiVersion.MatchString(version) {
		return fmt.Errorf("%q at %q is not the name and version of a PyPI package", name, version)
	}
	if version != "" {
		name += "==" + version
	}
	req.Registry = strings.TrimSuffix(strings.TrimRight(req.Registry, "/"), "/simple") + "/simple"
	via, err := startRelay(req, new(wheelIndex).serve)
	if err != nil {
		return err
	}
	defer via.close()
	launch, err := backend.Prepare(sandbox.Spec{
		Command: []string{
			"python3", "-I", "-m", "pip", "install", "--isolated", "--quiet", "--no-input", "--disable-pip-version-check",
			"--only-binary=:all:", "--no-compile", "--no-cache-dir", "--retries=1", "--index-url=" + via.origin + "/simple/",
			"--proxy=" + via.origin, "--target=" + filepath.Join(dir, "site"), name,
		},
		Writable: []string{dir}, Network: true, Limits: installerLimits,
	})
	if err != nil {
		return err
	}
	return run(ctx, launch, dir, via)
}

// A wheelIndex shows pip a copy of an index that has only wheels, all at the relay's own address.
type wheelIndex struct {
	wheels sync.Map // file name to *url.URL
}

func (x *wheelIndex) serve(r *relay, w http.ResponseWriter, in *http.Request) error {
	name := path.Base(in.URL.Path)
	if target, ok := x.wheels.Load(name); ok {
		return serveWheel(in.Context(), r, w, target.(*url.URL))
	}
	if !pypiName.MatchString(name) {
		return fmt.Errorf("it depends on %q, which is not a path in the registry", in.URL.Path)
	}
	resp, err := r.fetch(in.Context(), r.registry.JoinPath(name, "/"), "text/html")
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		w.WriteHeader(resp.StatusCode)
		return nil
	}
	page, err := goquery.NewDocumentFromReader(io.LimitReader(resp.Body, 64<<20))
	if err != nil {
		return fmt.Errorf("read the index of %s: %w", name, err)
	}
	w.Header().Set("Content-Type", "text/html")
	fmt.Fprintln(w, "<!DOCTYPE html>")
	for _, link := range page.Find("a[href]").EachIter() {
		x.writeLink(w, resp.Request.URL, link)
	}
	return nil
}

// writeLink keeps a wheel's hash, which pip checks, and the attributes that it chooses by.
func (x *wheelIndex) writeLink(w io.Writer, base *url.URL, link *goquery.Selection) {
	target, err := base.Parse(link.AttrOr("href", ""))
	if err != nil || path.Ext(target.Path) != ".whl" {
		return
	}
	name := path.Base(target.Path)
	x.wheels.Store(name, target)
	local := url.URL{Path: "/files/" + name, Fragment: target.Fragment}
	fmt.Fprintf(w, `<a href="%s"`, html.EscapeString(local.String()))
	for _, attribute := range []string{"data-requires-python", "data-yanked"} {
		if value, ok := link.Attr(attribute); ok {
			fmt.Fprintf(w, ` %s="%s"`, attribute, html.EscapeString(value))
		}
	}
	fmt.Fprintf(w, ">%s</a>\n", html.EscapeString(name))
}

func serveWheel(ctx context.Context, r *relay, w http.ResponseWriter, target *url.URL) error {
	resp, err := r.fetch(ctx, target, "")
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(io.LimitReader(resp.Body, maxWheel+1))
	switch {
	case err != nil:
	case resp.StatusCode != http.StatusOK:
		err = fmt.Errorf("the index answered with status %d", resp.StatusCode)
	case len(data) > maxWheel:
		err = fmt.Errorf("it is larger than %d MiB", maxWheel>>20)
	default:
		err = checkWheel(data)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", plain.Line(path.Base(target.Path)), err)
	}
	_, err = w.Write(data)
	return err
}

// checkWheel refuses a dependency given as a URL or path, which pip would build even when told to take only wheels.
func checkWheel(data []byte) error {
	wheel, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return err
	}
	for _, file := range wheel.File {
		if !strings.HasSuffix(file.Name, ".dist-info/METADATA") {
			continue
		}
		if file.UncompressedSize64 > 16<<20 {
			return errors.New("its metadata is larger than 16 MiB")
		}
		content, err := file.Open()
		if err != nil {
			return err
		}
		text, err := io.ReadAll(content)
		if err != nil {
			return err
		}
		if line := directDependency.Find(bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))); line != nil {
			return fmt.Errorf("it depends on code outside the registry (%s)", plain.Clip(plain.Line(string(line)), 200))
		}
	}
	return nil
}

func openWheel(root *os.Root, pkg, asked string) (Program, error) {
	folders, _ := fs.Glob(root.FS(), "site/*-*.dist-info")
	for _, folder := range folders {
		name, version, _ := strings.Cut(strings.TrimSuffix(path.Base(folder), ".dist-info"), "-")
		if normalName(name) != normalName(pkg) {
			continue
		}
		entries, _ := root.ReadFile(path.Join(folder, "entry_points.txt")) // without it there is no program, as choose says
		var programs []string
		for _, entry := range scriptEntry.FindAllSubmatch(consoleScripts.Find(entries), -1) {
			programs = append(programs, string(entry[1]))
		}
		program, err := choose(programs, normalName(pkg), asked)
		site := filepath.Join(root.Name(), "site")
		spec := sandbox.Spec{Command: []string{"python3", filepath.Join(site, "bin", program)}, Env: []string{"PYTHONPATH=" + site}}
		return Program{Spec: spec, Version: version}, err
	}
	return Program{}, errors.New("it is not installed")
}

func normalName(name string) string {
	return strings.ToLower(nameSeparators.ReplaceAllString(name, "-"))
}
