-- Digests land all over their indexes. With only twelve digits of each, these are a quarter of the size, and stay in the cache.
DROP INDEX definitions_by_digest;
CREATE INDEX definitions_by_digest ON definitions (substr(digest, 8, 12));
DROP INDEX assessments_by_digest;
CREATE INDEX assessments_by_digest ON assessments (substr(digest, 8, 12));
