package catalogdb

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/index/identity"
)

// An assignment gives each group of listings a server. A slug follows the listing that it is named
// after, so no record takes on a guest's slug, and a split leaves every old slug leading to its own.
type assignment struct {
	w           *writer
	own, guests [][]string     // of each group; see [identity.Names]
	former      [][]int64      // the servers that each group's listings are in, oldest first
	namesake    map[int64]int  // the group that each of those is named after; -1 if none
	ofGuest     map[int64]bool // whether that is only by a guest
}

func (w *writer) newAssignment(ctx context.Context, groups [][]identity.Member, serverOf map[string]int64) (*assignment, error) {
	s := &assignment{w: w, namesake: map[int64]int{}, ofGuest: map[int64]bool{}}
	for _, group := range groups {
		own, guests := identity.Names(group)
		former := map[int64]bool{}
		for _, m := range group {
			if server := serverOf[m.ID]; server != 0 {
				former[server], s.namesake[server] = true, -1
			}
		}
		s.own, s.guests, s.former = append(s.own, own), append(s.guests, guests), append(s.former, slices.Sorted(maps.Keys(former)))
	}
	for server := range s.namesake {
		var slug string
		if err := w.tx.QueryRow(ctx, `SELECT slug FROM servers WHERE id = $1`, server).Scan(&slug); err != nil {
			return nil, err
		}
		for pass, names := range [][][]string{s.own, s.guests} {
			for i := 0; i < len(groups) && s.namesake[server] < 0; i++ {
				if slices.Contains(s.former[i], server) && namedAfter(slug, names[i]) {
					s.namesake[server], s.ofGuest[server] = i, pass > 0
				}
			}
		}
	}
	return s, nil
}

// take returns a group's server: the oldest that it may keep, else one of its own that was merged away, else a new one.
func (s *assignment) take(ctx context.Context, group int) (int64, error) {
	server, err := s.keep(ctx, group)
	if err != nil {
		return 0, err
	}
	for _, former := range s.former[group] {
		if former == server {
			continue
		}
		retired, err := db.Collect(ctx, s.w.tx, scanServerRow, `SELECT `+serverColumns+` FROM servers WHERE merged_into = $1 ORDER BY id`, former)
		for i := 0; i < len(retired) && err == nil; i++ {
			if r := retired[i]; namedAfter(r.slug, slices.Concat(s.own[group], s.guests[group])) {
				_, err = s.w.tx.Exec(ctx, `UPDATE servers SET merged_into = $2 WHERE id = $1`, r.id, server)
			}
		}
		if err != nil {
			return 0, err
		}
	}
	return server, nil
}

func (s *assignment) keep(ctx context.Context, group int) (server int64, err error) {
	for _, former := range s.former[group] {
		if namesake := s.namesake[former]; s.w.placed[former] == nil && (namesake < 0 || namesake == group && !s.ofGuest[former]) {
			return former, nil
		}
	}
	for _, former := range s.former[group] {
		retired, err := db.Collect(ctx, s.w.tx, scanServerRow, `SELECT `+serverColumns+` FROM servers WHERE merged_into = $1 ORDER BY id`, former)
		if err != nil {
			return 0, err
		}
		if i := slices.IndexFunc(retired, func(r serverRow) bool { return namedAfter(r.slug, s.own[group]) }); i >= 0 {
			_, err := s.w.tx.Exec(ctx, `UPDATE servers SET merged_into = NULL WHERE id = $1`, retired[i].id)
			return retired[i].id, err
		}
	}
	for slug := range serverSlugs(s.own[group][0]) {
		err := s.w.tx.QueryRow(ctx, `INSERT INTO servers (slug) VALUES ($1) ON CONFLICT DO NOTHING RETURNING id`, slug).Scan(&server)
		if !errors.Is(err, db.ErrNotFound) {
			return server, err
		}
	}
	return 0, errors.New("no slug is free")
}

// namedAfter reports whether a slug is among the first few that one of the ids may take.
func namedAfter(slug string, ids []string) bool {
	for _, id := range ids {
		tried := 0
		for candidate := range serverSlugs(id) {
			if candidate == slug {
				return true
			} else if tried++; tried == 3 {
				break
			}
		}
	}
	return false
}
