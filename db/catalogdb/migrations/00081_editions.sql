-- A timeline groups changes by the version that they came with or, for a server without versions, by their time.
ALTER TABLE changes ADD COLUMN edition TEXT NOT NULL DEFAULT '';
UPDATE changes SET edition = COALESCE(json_extract(change, '$.version'), json_extract(change, '$.time'), '');
