-- An id holds the entry's rank, then its kind, then the id of its server or tool.
-- Each kind has a table of its own, so that reading one in order of rank passes over none of the other.
CREATE TABLE search_entries (
    id        BIGINT NOT NULL,
    server_id BIGINT NOT NULL REFERENCES servers (id),
    terms     TEXT COLLATE "C" NOT NULL,
    lexemes   TSVECTOR GENERATED ALWAYS AS (array_to_tsvector(string_to_array(terms, ' '))) STORED
) PARTITION BY LIST (((id >> 40) & 1));
CREATE TABLE server_entries PARTITION OF search_entries (PRIMARY KEY (id)) FOR VALUES IN (0);
CREATE TABLE tool_entries PARTITION OF search_entries (PRIMARY KEY (id)) FOR VALUES IN (1);
CREATE INDEX search_entries_by_server ON search_entries (server_id);

-- Every search reads the whole list of pending entries, so that is kept short.
CREATE INDEX search_index ON search_entries USING gin (lexemes) WITH (gin_pending_list_limit = 512);
-- The planner must know the common terms, whose entries are found sooner in order of rank than by the index.
ALTER TABLE search_entries ALTER lexemes SET STATISTICS 300;

CREATE INDEX notable_changes ON changes (id) WHERE kind NOT IN ('server-added', 'server-updated') OR severity <> 'low';
