package catalogdb

import (
	"context"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/index/identity"
)

// readings are all of a server's snapshots in the order stored, without their tools.
type readings struct {
	ids  []int64
	list []identity.Reading
}

func loadReadings(ctx context.Context, q db.Querier, server int64) (all readings, err error) {
	err = eachRow(ctx, q, func(row db.Scanner) error {
		var id int64
		var r identity.Reading
		err := row.Scan(&id, &r.ListingID, db.JSON(&r.Sighting))
		all.ids, all.list = append(all.ids, id), append(all.list, r)
		return err
	}, `SELECT id, listing_id, sighting FROM snapshots WHERE server_id = $1 ORDER BY id`, server)
	return all, err
}

// A history is those of a server's readings that count.
type history struct {
	ids       []int64
	sightings []catalog.Sighting
}

// history returns the readings that speak for a server with these listings or, if one is given, for one of its artifacts.
func (all readings) history(members []identity.Member, artifact string) (h history) {
	for _, i := range identity.Speaking(members, all.list, artifact) {
		h.ids, h.sightings = append(h.ids, all.ids[i]), append(h.sightings, all.list[i].Sighting)
	}
	return h
}

// at returns the part of a history that is of one version.
func (h history) at(version string) (part history) {
	for i, s := range h.sightings {
		if s.Version != "" && catalog.CompareVersions(s.Version, version) == 0 {
			part.ids, part.sightings = append(part.ids, h.ids[i]), append(part.sightings, s)
		}
	}
	return part
}
