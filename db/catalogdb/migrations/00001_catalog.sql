-- Times are Unix milliseconds. JSON columns hold types of package catalog.

-- A row is never deleted, so that its slug is never reused.
CREATE TABLE servers (
    id          INTEGER PRIMARY KEY,
    slug        TEXT NOT NULL UNIQUE,
    merged_into BIGINT REFERENCES servers (id),
    listed      BOOLEAN NOT NULL DEFAULT FALSE, -- false once merged or withdrawn
    -- The rest is derived from the listings and snapshots.
    classifier  TEXT NOT NULL DEFAULT '',
    grade       TEXT NOT NULL DEFAULT '',
    auth        TEXT NOT NULL DEFAULT '',
    tool_count  BIGINT NOT NULL DEFAULT 0,
    updated_at  BIGINT NOT NULL DEFAULT 0,
    summary     TEXT -- Summary
);
CREATE INDEX servers_by_survivor ON servers (merged_into) WHERE merged_into IS NOT NULL;

-- The ids, packages and links on which listings may merge. Servers that share one are weighed together.
CREATE TABLE merge_keys (
    merge_key TEXT NOT NULL,
    server_id BIGINT NOT NULL REFERENCES servers (id),
    PRIMARY KEY (merge_key, server_id)
) WITHOUT ROWID;
CREATE INDEX merge_keys_by_server ON merge_keys (server_id);

-- The repository that a server is confirmed to come from.
CREATE TABLE homes (
    server_id  BIGINT PRIMARY KEY REFERENCES servers (id),
    repository TEXT NOT NULL,
    owner      TEXT NOT NULL -- the server's package, else its id
);
CREATE INDEX homes_by_repository ON homes (repository);

-- What a server can be looked up by. The lowest tier that matches wins.
CREATE TABLE lookup_terms (
    term      TEXT NOT NULL,
    tier      BIGINT NOT NULL,
    server_id BIGINT NOT NULL REFERENCES servers (id),
    PRIMARY KEY (term, tier, server_id)
) WITHOUT ROWID;
CREATE INDEX lookup_terms_by_server ON lookup_terms (server_id);

CREATE TABLE listings (
    id         INTEGER PRIMARY KEY,
    server_id  BIGINT NOT NULL REFERENCES servers (id),
    listing_id TEXT NOT NULL,
    source     TEXT NOT NULL,
    version    TEXT NOT NULL,
    listing    TEXT NOT NULL, -- Listing
    denied     TEXT NOT NULL DEFAULT 'null', -- the keys of the packages that it claims and that are another's
    UNIQUE (listing_id, source, version)
);
CREATE INDEX listings_by_server ON listings (server_id);

CREATE TABLE snapshots (
    id          INTEGER PRIMARY KEY,
    server_id   BIGINT NOT NULL REFERENCES servers (id),
    listing_id  TEXT NOT NULL,
    series      TEXT NOT NULL, -- listing, source, version and method
    fingerprint TEXT NOT NULL, -- of the tools' digests, and all of the sighting but its time
    observed_at BIGINT NOT NULL,
    sighting    TEXT NOT NULL  -- Sighting
);
CREATE INDEX snapshots_by_server ON snapshots (server_id);

-- Forks and versions share definitions. Two with one digest differ in what it does not cover.
CREATE TABLE definitions (
    id         INTEGER PRIMARY KEY,
    digest     TEXT NOT NULL,
    definition TEXT NOT NULL -- Tool
);
CREATE INDEX definitions_by_digest ON definitions (digest);

CREATE TABLE snapshot_tools (
    snapshot_id   BIGINT NOT NULL REFERENCES snapshots (id),
    position      BIGINT NOT NULL,
    definition_id BIGINT NOT NULL REFERENCES definitions (id),
    PRIMARY KEY (snapshot_id, position)
) WITHOUT ROWID;

-- Rows never change. The latest for a digest and classifier version counts.
CREATE TABLE assessments (
    id         INTEGER PRIMARY KEY,
    digest     TEXT NOT NULL,
    classifier TEXT NOT NULL,
    assessment TEXT NOT NULL -- Assessment
);
CREATE INDEX assessments_by_digest ON assessments (digest);

CREATE TABLE overrides (
    server_id BIGINT NOT NULL REFERENCES servers (id),
    digest    TEXT NOT NULL,
    name      TEXT NOT NULL,
    override  TEXT NOT NULL, -- Override
    PRIMARY KEY (server_id, digest)
) WITHOUT ROWID;

-- Every tool that a server has had. One that is gone keeps its row, and so its slug.
CREATE TABLE tools (
    id            INTEGER PRIMARY KEY,
    server_id     BIGINT NOT NULL REFERENCES servers (id),
    slug          TEXT NOT NULL,
    name          TEXT NOT NULL,
    listed        BOOLEAN NOT NULL,
    position      BIGINT NOT NULL,
    definition_id BIGINT NOT NULL REFERENCES definitions (id),
    assessment_id BIGINT NOT NULL REFERENCES assessments (id),
    override      TEXT,          -- Override
    category      TEXT NOT NULL, -- with the override applied
    risk          TEXT NOT NULL,
    UNIQUE (server_id, slug)
);
CREATE INDEX tools_by_definition ON tools (definition_id);

-- Each change to a record adds at least one row, in the same transaction.
CREATE TABLE changes (
    id        INTEGER PRIMARY KEY,
    server_id BIGINT NOT NULL REFERENCES servers (id),
    kind      TEXT NOT NULL,
    severity  TEXT NOT NULL,
    tool      TEXT NOT NULL,
    change    TEXT NOT NULL -- Change
);
CREATE INDEX changes_by_server ON changes (server_id, id);
CREATE INDEX changes_by_kind ON changes (kind, id);

-- Running totals, so that statistics cost the same at any size.
CREATE TABLE tallies (
    facet TEXT NOT NULL,
    label TEXT NOT NULL,
    total BIGINT NOT NULL,
    PRIMARY KEY (facet, label)
) WITHOUT ROWID;
