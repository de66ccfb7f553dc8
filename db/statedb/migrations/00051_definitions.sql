-- The tools and other texts that gateways have seen: those that were accepted, and those that are withheld.
CREATE TABLE seen_definitions (
    organization TEXT NOT NULL,
    id           TEXT NOT NULL,
    server       TEXT NOT NULL,
    kind         TEXT NOT NULL,
    name         TEXT NOT NULL,
    digest       TEXT NOT NULL,
    definition   TEXT NOT NULL, -- JSON
    objection    TEXT NOT NULL, -- empty once it is accepted
    was          TEXT NOT NULL, -- JSON
    seen         BIGINT NOT NULL,
    PRIMARY KEY (organization, server, digest)
);
