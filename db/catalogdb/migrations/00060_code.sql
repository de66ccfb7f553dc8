-- What handlers do belongs to the version that was read, since one definition can have any code behind it. NULL is not read.
ALTER TABLE snapshots ADD COLUMN code TEXT; -- []Code
ALTER TABLE tools ADD COLUMN code TEXT; -- CodeReview, derived from a snapshot of the current version
