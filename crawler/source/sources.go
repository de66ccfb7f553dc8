package source

import (
	"context"
	"fmt"
	"strings"

	"github.com/toolward/toolward/catalog"
)

// The kinds of source.
const (
	Starter      catalog.SourceKind = "starter"
	NPM          catalog.SourceKind = "npm"
	NPMSearch    catalog.SourceKind = "npm-search"
	PyPI         catalog.SourceKind = "pypi"
	PyPISearch   catalog.SourceKind = "pypi-search"
	GitHub       catalog.SourceKind = "github"
	GitHubSearch catalog.SourceKind = "github-search"
	Registry     catalog.SourceKind = "registry"
	Docker       catalog.SourceKind = "docker"
	Smithery     catalog.SourceKind = "smithery"
	ToolHive     catalog.SourceKind = "toolhive"
	List         catalog.SourceKind = "list"
	Mirror       catalog.SourceKind = "mirror"
	Remote       catalog.SourceKind = "remote"
	File         catalog.SourceKind = "file"
	Command      catalog.SourceKind = "command"
)

// sources is the table of all that can be crawled. The command line's grammar and help, requests for crawls and the workers all read it.
//
// To add a directory, write a file with its kind and its step, and give it a row here. The step fetches with
// [Reader.client] from [Reader.baseURL], passes each server to [Reader.list], and queues any further page with [Result.nextPage].
var sources = []definition{
	{Starter, wordAlone, "starter", "40 of the most used npm packages (the default)", nil},
	{NPM, ownSyntax, "npm:NAME[@VERSION]", "a package, read and not run", (*Reader).npmPackage},
	{PyPI, ownSyntax, "pypi:NAME[@VERSION]", "likewise", (*Reader).pypiPackage},
	{GitHub, ownSyntax, "github:OWNER/REPO[@REF]", "a repository, or with /FOLDER a part of one", (*Reader).githubRepository},
	{OCI, ownSyntax, "oci:IMAGE[:TAG]", "a public container image, read and not run", (*Reader).containerImage},
	{Registry, optionalURL, "registry[=URL]", "the official MCP registry, or another with its API", (*Reader).registryPage},
	{NPMSearch, optionalWords, "npm-search[=WORDS]", "npm packages by search", (*Reader).npmSearch},
	{PyPISearch, optionalWords, "pypi-search[=WORDS]", "PyPI packages by name; by default those with \"mcp\" in it", (*Reader).pypiSearch},
	{GitHubSearch, optionalWords, "github-search[=WORDS]", "repositories by search", (*Reader).githubSearch},
	{Docker, optionalURL, "docker[=URL]", "Docker's MCP catalog", (*Reader).dockerCatalog},
	{Smithery, optionalURL, "smithery", "Smithery's directory", (*Reader).smithery},
	{List, requiredURL, "list=URL", "a directory's page or an awesome-list", (*Reader).listPage},
	{Mirror, requiredURL, "mirror=URL", "the catalog of another Toolward (needs --mirror-key), or the file of its export", nil},
	{Remote, ownSyntax, "URL", "a remote MCP server", (*Reader).foundRemote},
	{File, ownSyntax, "PATH", "a file of servers or tools, a saved catalog, source code or an archive", nil},
	{MCPB, ownSyntax, "PATH.mcpb", "an MCP bundle; those that a directory names are downloaded", (*Reader).bundle},
	{Command, ownSyntax, "-- COMMAND...", "a local server, which is started as it is", nil},
}

type definition struct {
	kind        catalog.SourceKind
	syntax      syntax
	usage, help string
	step        func(*Reader, context.Context, Task) Result // does one task; nil if [Reader.Start] does all the work
}

// A syntax says what follows the kind in a target that is written as KIND or KIND=VALUE.
type syntax int

const (
	ownSyntax syntax = iota // it is not written so; see [ParseTarget]
	wordAlone
	optionalWords
	optionalURL
	requiredURL
)

func lookUpSource(kind catalog.SourceKind) (definition, bool) {
	for _, s := range sources {
		if s.kind == kind {
			return s, true
		}
	}
	return definition{}, false
}

// IsDirectory reports whether a word alone names a source.
func IsDirectory(word string) bool {
	s, _ := lookUpSource(catalog.SourceKind(word))
	return s.syntax != ownSyntax && s.syntax != requiredURL
}

// Help describes the sources, a line each.
func Help() string {
	var text strings.Builder
	for _, s := range sources {
		fmt.Fprintf(&text, "  %-26s %s\n", s.usage, s.help)
	}
	return text.String()
}
