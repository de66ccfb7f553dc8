-- The words in the names of servers and tools, to which a search's misspellings are corrected.
CREATE TABLE search_words (
    word      TEXT PRIMARY KEY,
    backwards TEXT NOT NULL,
    uses      BIGINT NOT NULL -- by servers
) WITHOUT ROWID;
CREATE INDEX search_words_by_end ON search_words (backwards);

-- Opening the catalog counts those words, and makes each server's search entries again.
INSERT INTO repairs (step, server_id) SELECT 0, id FROM servers WHERE listed;
