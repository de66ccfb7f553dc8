-- The group "everyone" gets its row when it is first given a server.
CREATE TABLE team_groups (
    organization   TEXT NOT NULL REFERENCES organizations (id),
    name           TEXT NOT NULL,
    position       BIGINT NOT NULL,  -- the lowest wins
    provider_group TEXT NOT NULL,    -- a value of the provider's claim, or empty
    admits         BOOLEAN NOT NULL, -- that value makes someone a member of the organization
    PRIMARY KEY (organization, name)
);

-- Those who were added in the console.
CREATE TABLE group_members (
    organization TEXT NOT NULL,
    group_name   TEXT NOT NULL,
    user_id      TEXT NOT NULL,
    PRIMARY KEY (organization, group_name, user_id),
    FOREIGN KEY (organization, group_name) REFERENCES team_groups (organization, name) ON DELETE CASCADE,
    FOREIGN KEY (organization, user_id) REFERENCES members (organization, user_id) ON DELETE CASCADE
);
CREATE INDEX group_members_by_user ON group_members (organization, user_id);

CREATE TABLE group_servers (
    organization TEXT NOT NULL,
    group_name   TEXT NOT NULL,
    server       TEXT NOT NULL REFERENCES team_servers (id) ON DELETE CASCADE,
    policy       TEXT NOT NULL, -- empty keeps the server from the group
    observe      BOOLEAN NOT NULL,
    PRIMARY KEY (organization, group_name, server),
    FOREIGN KEY (organization, group_name) REFERENCES team_groups (organization, name) ON DELETE CASCADE
);
CREATE INDEX group_servers_by_server ON group_servers (server);

-- What the provider said at the member's last sign-in, and until when that counts.
ALTER TABLE members ADD COLUMN claimed_groups TEXT NOT NULL DEFAULT '[]';
ALTER TABLE members ADD COLUMN claim_complete BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE members ADD COLUMN claim_expires BIGINT NOT NULL DEFAULT 0;
-- Whether the membership itself rests on that.
ALTER TABLE members ADD COLUMN admitted BOOLEAN NOT NULL DEFAULT FALSE;

-- Those whom only an invitation brings back. A row outlasts its account.
CREATE TABLE removed_members (
    organization TEXT NOT NULL REFERENCES organizations (id),
    email        TEXT NOT NULL,
    subject      TEXT NOT NULL,
    PRIMARY KEY (organization, email)
);

INSERT INTO removed_members (organization, email, subject)
SELECT DISTINCT e.organization, u.email, u.subject FROM team_events e JOIN organizations o ON o.id = e.organization
JOIN users u ON e.summary = 'Removed ' || u.email || ', and revoked their grants.'
WHERE e.action = 'member.remove' AND NOT EXISTS (SELECT 1 FROM members m WHERE m.organization = e.organization AND m.user_id = u.id);
