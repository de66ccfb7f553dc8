-- MCP clients that have registered themselves.
CREATE TABLE oauth_clients (
    id            TEXT PRIMARY KEY,
    name          TEXT NOT NULL,
    redirect_uris TEXT NOT NULL, -- JSON
    secret        TEXT NOT NULL, -- a hash, or empty
    approved      BOOLEAN NOT NULL, -- by anyone, ever
    expires       BIGINT NOT NULL
);
CREATE INDEX oauth_clients_by_expiry ON oauth_clients (approved, expires);

-- What people have let their clients do. A connection ends by being deleted.
CREATE TABLE client_connections (
    id           TEXT PRIMARY KEY,
    user_id      TEXT NOT NULL,
    organization TEXT NOT NULL,
    client       TEXT NOT NULL, -- a registered id, or the URL of a metadata document
    client_name  TEXT NOT NULL,
    redirect_uri TEXT NOT NULL,
    resource     TEXT NOT NULL, -- a path
    challenge    TEXT NOT NULL,
    code         TEXT NOT NULL UNIQUE, -- a hash, which is kept to recognize a second use
    family       TEXT NOT NULL, -- the hash of what all its refresh tokens start with; empty until the code is used
    refresh      TEXT NOT NULL, -- the hash of the latest refresh token; empty until the code is used
    created      BIGINT NOT NULL,
    renewed      BIGINT NOT NULL,
    expires      BIGINT NOT NULL
);
CREATE INDEX client_connections_by_user ON client_connections (user_id);
CREATE INDEX client_connections_by_family ON client_connections (family);

-- A token counts only while its connection exists.
CREATE TABLE access_tokens (
    hash          TEXT PRIMARY KEY,
    connection_id TEXT NOT NULL,
    expires       BIGINT NOT NULL
);
CREATE INDEX access_tokens_by_connection ON access_tokens (connection_id, expires);
