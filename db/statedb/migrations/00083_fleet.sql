-- An enrolled machine is a token, which holds its name, its owner and when it was last seen. These rows end with it.
CREATE TABLE machine_reports (
    machine  TEXT PRIMARY KEY REFERENCES tokens (id) ON DELETE CASCADE,
    system   TEXT NOT NULL,
    toolward TEXT NOT NULL,
    unread   BIGINT NOT NULL, -- configs that could not be read
    left_out BIGINT NOT NULL, -- servers past the limit of a report
    reported BIGINT NOT NULL
);

CREATE TABLE machine_servers (
    machine    TEXT NOT NULL REFERENCES tokens (id) ON DELETE CASCADE,
    place      BIGINT NOT NULL,
    identifier TEXT NOT NULL,
    name       TEXT NOT NULL,
    client     TEXT NOT NULL,
    version    TEXT NOT NULL,
    grade      TEXT NOT NULL,
    protection TEXT NOT NULL,
    enrolled   BOOLEAN NOT NULL,
    findings   TEXT NOT NULL, -- JSON
    PRIMARY KEY (machine, place)
);
CREATE INDEX machine_servers_by_identifier ON machine_servers (identifier);

-- The approved servers, with those that were asked for or declined.
CREATE TABLE listed_servers (
    organization TEXT NOT NULL REFERENCES organizations (id),
    identifier   TEXT NOT NULL,
    status       TEXT NOT NULL,
    managed_as   TEXT REFERENCES team_servers (id) ON DELETE SET NULL,
    asked_by     TEXT NOT NULL,
    reason       TEXT NOT NULL,
    answered_by  TEXT NOT NULL,
    note         TEXT NOT NULL,
    changed      BIGINT NOT NULL,
    PRIMARY KEY (organization, identifier)
);

CREATE TABLE fleet_settings (
    organization     TEXT PRIMARY KEY REFERENCES organizations (id),
    block_unapproved BOOLEAN NOT NULL
);
