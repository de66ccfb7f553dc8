-- The tables whose former values, which were secrets in the clear, may still be in the database's files.
CREATE TABLE scrubs_due (name TEXT PRIMARY KEY);
