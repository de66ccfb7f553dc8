-- Times are milliseconds since 1970, and 0 is none. What is "sealed" is encrypted under the secret key.

CREATE TABLE users (
    id       TEXT PRIMARY KEY,
    email    TEXT NOT NULL UNIQUE,
    name     TEXT NOT NULL,
    operator BOOLEAN NOT NULL,
    password TEXT NOT NULL, -- an argon2id hash, or empty
    subject  TEXT NOT NULL, -- at the OpenID provider, or empty
    created  BIGINT NOT NULL
);
CREATE UNIQUE INDEX users_by_subject ON users (subject) WHERE subject <> '';

CREATE TABLE organizations (
    id      TEXT PRIMARY KEY,
    name    TEXT NOT NULL,
    webhook TEXT NOT NULL -- sealed
);

CREATE TABLE members (
    organization TEXT NOT NULL REFERENCES organizations (id),
    user_id      TEXT NOT NULL REFERENCES users (id),
    role         TEXT NOT NULL,
    PRIMARY KEY (organization, user_id)
);
CREATE INDEX members_by_user ON members (user_id);

-- Sessions, personal tokens, invitations and one-time links.
CREATE TABLE tokens (
    hash         TEXT PRIMARY KEY,
    id           TEXT NOT NULL UNIQUE,
    purpose      TEXT NOT NULL,
    user_id      TEXT NOT NULL,
    organization TEXT NOT NULL,
    name         TEXT NOT NULL,
    role         TEXT NOT NULL,
    data         TEXT NOT NULL, -- sealed
    created      BIGINT NOT NULL,
    used         BIGINT NOT NULL,
    expires      BIGINT NOT NULL
);
CREATE INDEX tokens_by_user ON tokens (user_id);

CREATE TABLE sign_in_attempts (
    key      TEXT PRIMARY KEY,
    attempts BIGINT NOT NULL,
    expires  BIGINT NOT NULL
);

CREATE TABLE team_servers (
    id            TEXT PRIMARY KEY,
    organization  TEXT NOT NULL REFERENCES organizations (id),
    name          TEXT NOT NULL,
    kind          TEXT NOT NULL,
    address       TEXT NOT NULL,
    catalog_slug  TEXT NOT NULL,
    record_values BOOLEAN NOT NULL,
    access        TEXT NOT NULL, -- sealed
    created       BIGINT NOT NULL,
    login         TEXT NOT NULL DEFAULT '', -- sealed OAuth tokens
    login_lease   BIGINT NOT NULL DEFAULT 0, -- until when one process may refresh them
    tool_count    BIGINT NOT NULL DEFAULT 0,
    changed       BIGINT NOT NULL DEFAULT 0,
    listed        BIGINT NOT NULL DEFAULT 0,
    problem       TEXT NOT NULL DEFAULT '',
    UNIQUE (organization, name)
);

CREATE TABLE team_tools (
    server   TEXT PRIMARY KEY REFERENCES team_servers (id) ON DELETE CASCADE,
    live     TEXT NOT NULL, -- JSON arrays of definitions
    accepted TEXT NOT NULL
);

CREATE TABLE policy_versions (
    server  TEXT NOT NULL REFERENCES team_servers (id) ON DELETE CASCADE,
    name    TEXT NOT NULL,
    version BIGINT NOT NULL,
    text    TEXT NOT NULL,
    author  TEXT NOT NULL,
    note    TEXT NOT NULL,
    created BIGINT NOT NULL,
    PRIMARY KEY (server, name, version)
);

CREATE TABLE grants (
    id      TEXT PRIMARY KEY,
    hash    TEXT NOT NULL UNIQUE,
    server  TEXT NOT NULL REFERENCES team_servers (id) ON DELETE CASCADE,
    name    TEXT NOT NULL,
    policy  TEXT NOT NULL,
    holder  TEXT NOT NULL,
    observe BOOLEAN NOT NULL,
    created BIGINT NOT NULL,
    expires BIGINT NOT NULL,
    revoked BIGINT NOT NULL
);
CREATE UNIQUE INDEX grants_by_name ON grants (server, name, revoked);

-- Every administrative change raises this one number first. That makes changes take turns,
-- and tells other processes to drop what they have cached.
CREATE TABLE team_revision (revision BIGINT NOT NULL);
INSERT INTO team_revision (revision) VALUES (0);

CREATE TABLE team_events (
    id           BIGINT PRIMARY KEY, -- the revision that it made
    time         BIGINT NOT NULL,
    organization TEXT NOT NULL,
    actor        TEXT NOT NULL,
    action       TEXT NOT NULL,
    summary      TEXT NOT NULL
);
CREATE INDEX team_events_by_organization ON team_events (organization, id);
