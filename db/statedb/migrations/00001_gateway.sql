-- Times are microseconds since 1970.

-- Every call waits for its row here, so the table has no index but its key. The key does for one
-- on time: it rises with each row, and is never less than the row's time.
CREATE TABLE audit (
    id               INTEGER PRIMARY KEY,
    time             BIGINT NOT NULL,
    organization     TEXT NOT NULL,
    server           TEXT NOT NULL,
    grant_name       TEXT NOT NULL,
    session          TEXT NOT NULL,
    method           TEXT NOT NULL,
    tool             TEXT NOT NULL,
    target           TEXT NOT NULL,
    decision         TEXT NOT NULL,
    rule             TEXT NOT NULL,
    message          TEXT NOT NULL,
    observed         BOOLEAN NOT NULL,
    approver         TEXT NOT NULL,
    policy_digest    TEXT NOT NULL,
    tool_digest      TEXT NOT NULL,
    argument_names   TEXT NOT NULL, -- a JSON array, or empty
    arguments_digest TEXT NOT NULL,
    arguments        TEXT NOT NULL, -- JSON, or empty
    outcome          TEXT NOT NULL,
    latency          BIGINT NOT NULL
);

CREATE TABLE counters (
    key          TEXT PRIMARY KEY,
    organization TEXT NOT NULL,
    buckets      TEXT NOT NULL,
    expires      BIGINT NOT NULL -- when the count is back to zero
);

CREATE TABLE approvals (
    id           TEXT NOT NULL,
    organization TEXT NOT NULL,
    server       TEXT NOT NULL,
    grant_name   TEXT NOT NULL,
    tool         TEXT NOT NULL,
    tool_digest  TEXT NOT NULL,
    arguments    TEXT NOT NULL, -- JSON; emptied once it is answered
    rule         TEXT NOT NULL,
    reason       TEXT NOT NULL,
    requested    BIGINT NOT NULL,
    expires      BIGINT NOT NULL,
    status       TEXT NOT NULL,
    answered_by  TEXT NOT NULL,
    note         TEXT NOT NULL,
    PRIMARY KEY (organization, id)
);
CREATE INDEX approvals_by_status ON approvals (organization, status, expires);
