-- A server's instructions, prompts and resources. NULL is none.
ALTER TABLE snapshots ADD COLUMN texts TEXT; -- []Text
ALTER TABLE servers ADD COLUMN texts TEXT; -- []TextEntry, derived from the current snapshot
