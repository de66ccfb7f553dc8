-- Whether a call has to be approved by someone other than the person who made it.
ALTER TABLE organizations ADD COLUMN others_approve BOOLEAN NOT NULL DEFAULT FALSE;
-- Whose call it is. The rows that are here already do not say.
ALTER TABLE approvals ADD COLUMN agent TEXT NOT NULL DEFAULT '';
