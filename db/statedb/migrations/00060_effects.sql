-- The kinds of effect that a call would have, as a JSON array. It is empty where the policy had no rules on effects.
ALTER TABLE audit ADD COLUMN effects TEXT NOT NULL DEFAULT '';
