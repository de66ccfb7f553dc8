ALTER TABLE team_servers ADD COLUMN personal BOOLEAN NOT NULL DEFAULT FALSE; -- it takes each person's own account

CREATE TABLE server_accounts (
    id           TEXT PRIMARY KEY, -- new each time that it is connected
    server       TEXT NOT NULL REFERENCES team_servers (id) ON DELETE CASCADE,
    organization TEXT NOT NULL,
    user_id      TEXT NOT NULL,
    secret       TEXT NOT NULL, -- sealed
    lease        BIGINT NOT NULL DEFAULT 0, -- until when one process may refresh its tokens
    created      BIGINT NOT NULL,
    UNIQUE (server, user_id),
    FOREIGN KEY (organization, user_id) REFERENCES members (organization, user_id) ON DELETE CASCADE
);
CREATE INDEX server_accounts_by_member ON server_accounts (organization, user_id);

-- The bearer tokens that a person lets use their account. A rotated grant has another hash, and so has to be allowed again.
CREATE TABLE account_grants (
    server  TEXT NOT NULL,
    user_id TEXT NOT NULL,
    hash    TEXT NOT NULL,
    PRIMARY KEY (server, user_id, hash),
    FOREIGN KEY (server, user_id) REFERENCES server_accounts (server, user_id) ON DELETE CASCADE
);
