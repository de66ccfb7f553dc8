-- A timeline groups changes by the version that they came with or, for a server without versions, by their time.
-- The JSON is read as text, since PostgreSQL's own reader refuses any that holds an escaped NUL.
ALTER TABLE changes ADD COLUMN edition TEXT COLLATE "C" NOT NULL DEFAULT '';
UPDATE changes SET edition = COALESCE(substring(change FROM '"version":"([^"]*)"'), substring(change FROM '"time":"([^"]*)"'), '');
