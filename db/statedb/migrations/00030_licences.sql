-- Licence keys are kept here, not in the catalog, so that counting a request never waits for a crawl.
-- Times are Unix milliseconds, and 0 is never.

CREATE TABLE licence_keys (
    id         TEXT PRIMARY KEY,
    hash       TEXT NOT NULL UNIQUE, -- of the secret
    name       TEXT NOT NULL,
    plan       TEXT NOT NULL,
    rate       BIGINT NOT NULL,
    quota      BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    revoked_at BIGINT NOT NULL DEFAULT 0
);

-- The total that the quota is checked against.
CREATE TABLE licence_months (
    key_id   TEXT NOT NULL REFERENCES licence_keys (id),
    month    TEXT NOT NULL, -- 2026-12
    requests BIGINT NOT NULL,
    PRIMARY KEY (key_id, month)
) WITHOUT ROWID;

CREATE TABLE licence_usage (
    key_id    TEXT NOT NULL REFERENCES licence_keys (id),
    day       TEXT NOT NULL, -- 2026-12-25
    operation TEXT NOT NULL,
    requests  BIGINT NOT NULL,
    PRIMARY KEY (key_id, day, operation)
) WITHOUT ROWID;

CREATE TABLE licence_webhooks (
    id           TEXT PRIMARY KEY,
    key_id       TEXT NOT NULL REFERENCES licence_keys (id),
    url          TEXT NOT NULL,
    secret       TEXT NOT NULL,
    min_severity TEXT NOT NULL,
    created_at   BIGINT NOT NULL,
    feed_cursor  TEXT NOT NULL,
    through      BIGINT NOT NULL DEFAULT 0,
    failures     BIGINT NOT NULL DEFAULT 0,
    last_error   TEXT NOT NULL DEFAULT '',
    next_attempt BIGINT NOT NULL DEFAULT 0,
    paused       BOOLEAN NOT NULL DEFAULT FALSE,
    revision     BIGINT NOT NULL DEFAULT 0
);
CREATE INDEX licence_webhooks_by_key ON licence_webhooks (key_id);
