-- The packages, images and addresses that each server names. The lowest hold answers for one, then the oldest claim.
CREATE TABLE claims (
    id        INTEGER PRIMARY KEY,
    artifact  TEXT NOT NULL,
    server_id BIGINT NOT NULL REFERENCES servers (id),
    hold      BIGINT NOT NULL, -- identity.Hold
    UNIQUE (artifact, server_id)
);
CREATE INDEX claims_by_server ON claims (server_id);

-- The steps that stored servers still need before their records can be believed. Opening the catalog takes them.
CREATE TABLE repairs (
    step      BIGINT NOT NULL,
    server_id BIGINT NOT NULL REFERENCES servers (id),
    PRIMARY KEY (step, server_id)
) WITHOUT ROWID;
INSERT INTO repairs (step, server_id) SELECT DISTINCT 1, server_id FROM listings;
INSERT INTO repairs (step, server_id) SELECT DISTINCT 2, server_id FROM listings;

-- The next crawl reads every directory whole, which settles what the stored listings leave in doubt.
DELETE FROM crawl_notes WHERE note_key LIKE 'checkpoint %';
