package backup

import "github.com/toolward/toolward/internal/team"

const isApproved = `status = '` + string(team.Approved) + `'`

// laterList keeps the approvals of servers that have been withdrawn, and the choice to block the others.
var laterList = []string{
	`DELETE FROM main.listed_servers WHERE ` + isApproved + ` AND (organization, identifier) NOT IN
		(SELECT organization, identifier FROM later.listed_servers WHERE ` + isApproved + `)`,
	`INSERT OR REPLACE INTO main.fleet_settings SELECT * FROM later.fleet_settings WHERE block_unapproved AND organization IN (SELECT id FROM main.organizations)
		AND organization NOT IN (SELECT organization FROM main.fleet_settings WHERE block_unapproved)`,
}
