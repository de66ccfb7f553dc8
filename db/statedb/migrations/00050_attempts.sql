-- An approval outlives the call that asked for it, and serves the next identical one.
ALTER TABLE approvals ADD COLUMN call_digest TEXT NOT NULL DEFAULT '';
-- The one call that may take the answer now. It is empty while none is waiting.
ALTER TABLE approvals ADD COLUMN attempt TEXT NOT NULL DEFAULT '';
ALTER TABLE approvals ADD COLUMN taken BOOLEAN NOT NULL DEFAULT FALSE;
CREATE INDEX approvals_by_call ON approvals (organization, call_digest);
