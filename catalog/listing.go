package catalog

// An Observation is what one source has to say about one server.
type Observation struct {
	Listing Listing
	// Snapshot holds the tools, if they were obtained. Its Source defaults to the
	// listing's, and its Time to the moment when it is stored.
	Snapshot *Snapshot
}

// A Listing is one source's description of one version of a server.
// A later listing with the same source, ID and version replaces it.
type Listing struct {
	// ID is a scheme and a name, such as "npm:@scope/name", "github:owner/repo",
	// "registry:com.example/name" or "remote:example.com/mcp".
	ID      string `json:"id"`
	Source  Source `json:"source"`
	Version string `json:"version,omitempty"`
	Latest  bool   `json:"latest,omitempty"` // the source calls this version the latest

	Facts
	Links Links `json:"links,omitzero"`

	// Failure says why this attempt got no tools, or not all of them.
	Failure string `json:"failure,omitempty"`
	// Deleted means that the source has withdrawn this version.
	Deleted bool `json:"deleted,omitempty"`
}

// Links are what a package or repository says, in its own contents, about its
// other names. A link is evidence of identity only when the other end agrees.
type Links struct {
	// Names are IDs: the registry name that a package gives for itself, or the
	// packages and registry name that a repository's manifests declare.
	Names []string `json:"names,omitempty"`
	// BuiltFrom is the repository that a provenance statement for this very release names.
	BuiltFrom string `json:"built_from,omitempty"`
}

// Facts describe a server. An empty one is not known.
type Facts struct {
	Name           string     `json:"name"`
	Description    string     `json:"description,omitempty"`
	Repository     string     `json:"repository,omitempty"`
	Homepage       string     `json:"homepage,omitempty"`
	Licence        string     `json:"license,omitempty"`
	Deprecated     string     `json:"deprecated,omitempty"` // the publisher's message
	Packages       []Package  `json:"packages,omitempty"`
	Remotes        []Remote   `json:"remotes,omitempty"`
	Auth           Auth       `json:"auth"`
	InstallScripts []string   `json:"install_scripts,omitempty"`
	Advisories     []Advisory `json:"advisories,omitempty"`
	Warnings       []string   `json:"warnings,omitempty"` // oddities in the source's data

	// AdvisoriesChecked is false if nobody was asked, or nobody answered: then an empty Advisories means nothing.
	AdvisoriesChecked bool `json:"advisories_checked"`
}

// A SourceKind is a kind of place that servers are learned from, such as "npm", "registry" or "file".
type SourceKind string

// A Source is where facts came from. It is published, so it holds no credential or local path.
type Source struct {
	Kind  SourceKind `json:"kind"`
	Name  string     `json:"name,omitempty"`  // tells sources of one kind apart
	Terms string     `json:"terms,omitempty"` // its terms of reuse, where known
}

// A Package is one way to install a server.
type Package struct {
	Registry   string `json:"registryType"` // "npm", "pypi", "oci", "nuget", "cargo" or "mcpb"
	Identifier string `json:"identifier"`
	Version    string `json:"version,omitempty"`
	Transport  string `json:"transport,omitempty"`
	SHA256     string `json:"fileSha256,omitempty"` // of a bundle, in hex
}

// A Remote is an address at which a server is hosted.
type Remote struct {
	Type string `json:"type,omitempty"` // "streamable-http" or "sse"
	URL  string `json:"url"`
}

// A Posture is what a server asks of its callers.
type Posture string

// The postures.
const (
	AuthUnknown Posture = "unknown"
	AuthNone    Posture = "none"
	AuthAPIKey  Posture = "api-key"
	AuthOAuth   Posture = "oauth"
)

// Auth is a server's posture, with the names of the secrets that it asks for.
type Auth struct {
	Posture Posture  `json:"posture"`
	Secrets []string `json:"secrets,omitempty"`
}

// An Advisory is a published vulnerability or malware report about a server's package.
type Advisory struct {
	ID       string `json:"id"`
	Summary  string `json:"summary,omitempty"`
	Severity Risk   `json:"severity"`
	URL      string `json:"url,omitempty"`
}
