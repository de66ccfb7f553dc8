-- The id of the one machine that has used the grant; empty for none, and * for several.
ALTER TABLE grants ADD COLUMN machine TEXT NOT NULL DEFAULT '';

-- The records that laptops have queued and sent, so that one that is sent again is not charged again.
CREATE TABLE backlog_receipts (
    grant_id TEXT NOT NULL,
    record   BIGINT NOT NULL, -- its id on the laptop, which is its time in microseconds
    received BIGINT NOT NULL,
    PRIMARY KEY (grant_id, record)
);

-- On a laptop, the id by which it is known to the console at an address.
CREATE TABLE console_machines (
    console TEXT PRIMARY KEY,
    id      TEXT NOT NULL
);
