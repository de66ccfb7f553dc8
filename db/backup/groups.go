package backup

// hasGroups reports whether the state that is being replaced is recent enough for laterGroups.
const hasGroups = `SELECT EXISTS (SELECT 1 FROM later.sqlite_master WHERE name = 'team_groups')`

// laterGroups give the restored members and servers the groups that they have now. Adding to a group, or moving
// one, can end access as surely as a removal, so no part is left as it was. A policy that the backup lacks gives no access.
var laterGroups = []string{
	`DELETE FROM main.team_groups WHERE (organization, name) NOT IN (SELECT organization, name FROM later.team_groups)`,
	`REPLACE INTO main.team_groups SELECT * FROM later.team_groups WHERE organization IN (SELECT id FROM main.organizations) EXCEPT SELECT * FROM main.team_groups`,
	`DELETE FROM main.group_members WHERE (organization, group_name, user_id) NOT IN (SELECT organization, group_name, user_id FROM later.group_members)`,
	`INSERT OR IGNORE INTO main.group_members SELECT * FROM later.group_members WHERE (organization, user_id) IN (SELECT organization, user_id FROM main.members)`,
	`DELETE FROM main.group_servers WHERE (organization, group_name, server) NOT IN (SELECT organization, group_name, server FROM later.group_servers)`,
	`REPLACE INTO main.group_servers (organization, group_name, server, policy, observe)
		SELECT organization, group_name, server, iif((server, policy) IN (SELECT server, name FROM main.policy_versions), policy, ''), observe
		FROM later.group_servers WHERE server IN (SELECT id FROM main.team_servers) EXCEPT SELECT * FROM main.group_servers`,
	`UPDATE main.members SET claimed_groups = l.claimed_groups, claim_complete = l.claim_complete, claim_expires = l.claim_expires, admitted = l.admitted
		FROM later.members l WHERE (l.organization, l.user_id) = (members.organization, members.user_id) AND (l.claim_expires, l.admitted) <> (members.claim_expires, members.admitted)`,
	`INSERT OR IGNORE INTO main.removed_members SELECT * FROM later.removed_members WHERE organization IN (SELECT id FROM main.organizations)`,
}
