package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/crawler/internal/fetch"
)

const githubJSON = "application/vnd.github+json"

var githubSource = catalog.Source{Kind: GitHub, Terms: "GitHub's terms of service; each repository under its own licence"}

type githubRepository struct {
	FullName              string `json:"full_name"`
	DefaultBranch         string `json:"default_branch"`
	Description, Homepage string
	Archived, Fork        bool
	Parent                struct {
		FullName string `json:"full_name"`
	}
	License struct {
		SPDX string `json:"spdx_id"`
	}
}

// listing describes the server in one folder of the repository, or at its top.
// It has no version: commits have no order that can be read from their names.
func (g githubRepository) listing(folder string) catalog.Listing {
	name := strings.TrimSuffix(g.FullName+"/"+folder, "/")
	l := catalog.Listing{ID: "github:" + strings.ToLower(name), Source: githubSource, Facts: catalog.Facts{
		Name: name, Description: g.Description, Homepage: g.Homepage, Repository: "https://github.com/" + g.FullName,
	}}
	if g.License.SPDX != "NOASSERTION" {
		l.Licence = g.License.SPDX
	}
	if g.Archived {
		l.Deprecated = "The repository is archived."
	}
	if g.Fork {
		l.Warnings = []string{"The repository is a fork of " + cmp.Or(g.Parent.FullName, "another") + "."}
	}
	return l
}

type github struct{ *Reader }

func (r *Reader) githubRepository(ctx context.Context, t Task) Result {
	var rel release
	key := "release " + t.String()
	r.recall(ctx, key, &rel)
	rel, err := github{r}.resolve(ctx, t, rel)
	if err != nil {
		return failure(fmt.Errorf("GitHub: %w", err))
	}
	result := r.readRelease(ctx, t, rel, github{r}, false)
	result.note(key, rel)
	if t.Named && r.config.Sandbox != nil {
		result.warn("%s: %s", t, notProbed)
	}
	return result
}

// commitID finds the commit in a reply that is the bare id, or the JSON that starts with it.
var commitID = regexp.MustCompile(`^(?:\{\s*"sha"\s*:\s*")?([0-9a-f]{7,64})\b`)

// resolve returns the commit that a task stands for. A push changes the repository's ETag, so one request usually does.
func (g github) resolve(ctx context.Context, t Task, known release) (release, error) {
	if !validName(GitHub, t.Name) || !validVersion(t.Version) {
		return release{}, errors.New("not a valid repository and ref")
	}
	parts := append(strings.SplitN(t.Name, "/", 3), "")
	name, folder := parts[0]+"/"+parts[1], parts[2]
	resp, err := g.get(ctx, "/repos/"+name, githubJSON, known.Validator)
	if err != nil || resp.NotModified {
		return known, err
	}
	var repository githubRepository
	if _, err := decode(resp.Body, &repository); err != nil {
		return release{}, resp.Garbled(err)
	}
	if !strings.EqualFold(repository.FullName, name) {
		repository.FullName = name // it has moved, and its record stays where the links to it lead
	}
	rel := release{Listing: repository.listing(folder), Folder: folder, Validator: resp.Validator}

	ref := url.PathEscape(cmp.Or(t.Version, repository.DefaultBranch, "HEAD"))
	if resp, err = g.get(ctx, "/repos/"+name+"/commits/"+ref, "application/vnd.github.sha", fetch.Validator{}); err != nil {
		return release{}, err
	}
	match := commitID.FindSubmatch(resp.Body)
	if match == nil {
		return release{}, resp.Garbled(errors.New("it names no commit"))
	}
	rel.Checksum = string(match[1])
	rel.Archive = "/repos/" + name + "/tarball/" + rel.Checksum
	return rel, nil
}

func (g github) request(path string) (fetch.Request, error) {
	if g.config.URLs.GitHub == "" {
		return fetch.Request{}, errors.New("no address is configured: pass --github-url")
	}
	request := fetch.Request{URL: strings.TrimRight(g.config.URLs.GitHub, "/") + path}
	// A visitor's request must not hold up those behind it for an hour.
	request.Quota = !g.config.Requested
	if strings.HasPrefix(path, "/search/") {
		request.Lane = fetch.Search
	}
	if g.config.GitHubToken != "" {
		request.Authorization = "Bearer " + g.config.GitHubToken
	}
	return request, nil
}

func (g github) get(ctx context.Context, path, accept string, since fetch.Validator) (*fetch.Response, error) {
	request, err := g.request(path)
	if err != nil {
		return nil, err
	}
	request.Accept, request.Since = accept, since
	resp, err := g.client.Get(ctx, request)
	if e, ok := errors.AsType[*fetch.Error](err); ok && e.Limited && g.config.GitHubToken == "" {
		err = fmt.Errorf("%w; --github-token raises the limit", err)
	}
	return resp, err
}

// download cannot verify: GitHub promises the contents of an archive, not its bytes.
func (g github) download(ctx context.Context, rel release) ([]byte, error) {
	request, err := g.request(rel.Archive)
	if err != nil {
		return nil, err
	}
	data, err := g.client.Download(ctx, request)
	if err != nil {
		return nil, fmt.Errorf("download the archive: %w", err)
	}
	return data, nil
}

func (github) builtFrom(context.Context, release) string { return "" }
