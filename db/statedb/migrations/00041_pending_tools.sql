-- A JSON array of the definitions that were seen, and that nobody has accepted or dismissed.
ALTER TABLE team_tools ADD COLUMN pending TEXT NOT NULL DEFAULT '[]';
