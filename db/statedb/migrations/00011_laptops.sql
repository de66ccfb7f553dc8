-- What "gateway --console" keeps for when its console is out of reach.
-- A link is a hash of the console's address and the grant's token. Times are milliseconds since 1970.

CREATE TABLE console_terms (
    link      TEXT PRIMARY KEY,
    terms     TEXT NOT NULL, -- JSON
    confirmed BIGINT NOT NULL
);

CREATE TABLE console_outbox (
    link   TEXT NOT NULL,
    id     BIGINT NOT NULL, -- in the local audit log
    record TEXT NOT NULL,   -- JSON
    due    BIGINT NOT NULL,
    PRIMARY KEY (link, id)
);
