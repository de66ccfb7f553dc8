-- The sources of listings that have moved from a server to another. Its history may still quote them.
CREATE TABLE former_sources (
    server_id BIGINT NOT NULL REFERENCES servers (id),
    source    TEXT NOT NULL,
    PRIMARY KEY (server_id, source)
) WITHOUT ROWID;
