-- Gateways write the audit log side by side, so its ids are not committed in order.

-- audit_ids sets aside a number of ids in a row, none below the earliest, and returns the first.
CREATE FUNCTION audit_ids(wanted BIGINT, earliest BIGINT) RETURNS BIGINT LANGUAGE plpgsql AS $$
DECLARE
    first_id BIGINT;
BEGIN
    PERFORM pg_advisory_xact_lock_shared('audit'::regclass::oid::int, 0);
    BEGIN
        PERFORM pg_advisory_xact_lock('audit'::regclass::oid::int, 1);
        first_id := greatest(nextval('audit_id_seq'), earliest);
        PERFORM setval('audit_id_seq', first_id + wanted - 1);
        RAISE SQLSTATE 'TW000'; -- undoing the block frees its lock at once, and a sequence is never undone
    EXCEPTION WHEN SQLSTATE 'TW000' THEN
        RETURN first_id;
    END;
END $$;

-- audit_horizon waits for the writes under way, and returns an id up to which no row can still appear.
CREATE FUNCTION audit_horizon() RETURNS BIGINT LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock('audit'::regclass::oid::int, 0);
    RETURN (SELECT last_value FROM audit_id_seq);
END $$;

-- A count's row is rewritten by every call. With room on its page, that touches no index.
ALTER TABLE counters SET (fillfactor = 30);
