-- An id holds the entry's rank, then its kind, then the id of its server or tool,
-- so that the index yields the best entries first.
CREATE TABLE search_entries (
    id        INTEGER PRIMARY KEY,
    server_id BIGINT NOT NULL REFERENCES servers (id),
    terms     TEXT NOT NULL
);
CREATE INDEX search_entries_by_server ON search_entries (server_id);

CREATE VIRTUAL TABLE search_index USING fts4(terms, content=search_entries, matchinfo=fts3);

CREATE INDEX notable_changes ON changes (id) WHERE kind NOT IN ('server-added', 'server-updated') OR severity <> 'low';
