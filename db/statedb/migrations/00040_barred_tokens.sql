-- The ids of the organizations in which a session or a personal token never acts again, with spaces between them.
ALTER TABLE tokens ADD COLUMN barred TEXT NOT NULL DEFAULT '';

-- The list of changes shows which tokens have outlived a removal from an organization, or a password.
UPDATE tokens SET barred = coalesce((
    SELECT string_agg(e.organization, ' ') FROM team_events e JOIN users u ON u.id = tokens.user_id
    WHERE e.action = 'member.remove' AND e.summary = 'Removed ' || u.email || ', and revoked their grants.' AND e.time > tokens.created
), '') WHERE purpose IN ('tws', 'twp');

DELETE FROM tokens WHERE purpose = 'twp' AND EXISTS (
    SELECT 1 FROM team_events e JOIN users u ON u.email = e.actor
    WHERE u.id = tokens.user_id AND e.organization = '' AND e.action = 'account.password' AND e.time > tokens.created
);
