-- The last crawl that read from each kind of source.
CREATE TABLE crawled_sources (
    kind  TEXT PRIMARY KEY,
    crawl TEXT NOT NULL -- knowledge.Crawl
);

-- Opening the catalog counts its servers by source, and takes this mark away.
INSERT INTO tallies (facet, label, total) SELECT 'recount', 'sources', 1 WHERE EXISTS (SELECT 1 FROM servers);
