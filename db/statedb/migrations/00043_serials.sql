-- A serial sets the counts of a server or a grant apart from those of an earlier one with its name.
-- The rows that are here already have none, and so keep their counts.
ALTER TABLE team_servers ADD COLUMN serial TEXT NOT NULL DEFAULT '';
ALTER TABLE grants ADD COLUMN serial TEXT NOT NULL DEFAULT '';
