-- There are more reasons why a server is not complete, so the totals by source are made afresh.
INSERT INTO tallies (facet, label, total) SELECT 'recount', 'reasons', 1 WHERE EXISTS (SELECT 1 FROM servers);
