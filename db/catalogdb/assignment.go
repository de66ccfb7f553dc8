package catalogdb

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"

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

const maxSlug = 80

var (
	notInServerSlug = regexp.MustCompile(`[^a-z0-9]+`)
	notInToolSlug   = regexp.MustCompile(`[^a-z0-9_.]+`)
)

// serverSlugs yields the slugs that a server with this id may take, best first.
func serverSlugs(id string) iter.Seq[string] {
	scheme, name, found := strings.Cut(id, ":")
	if !found {
		scheme, name = "", id
	}
	base := slugify(name, notInServerSlug, "server")
	return candidates(id, base, slugify(base+"-"+scheme, notInServerSlug, base))
}

// toolSlugs yields the slugs that a tool may take, best first. None ends like a policy's address.
func toolSlugs(name string) iter.Seq[string] {
	base := slugify(name, notInToolSlug, "tool")
	if stem, ok := strings.CutSuffix(base, ".json"); ok {
		base = stem + "-json"
	}
	return candidates(name, base)
}

// candidates yields the plain forms, then the first of them with a hash of name, then that with a number.
func candidates(name string, plain ...string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, slug := range plain {
			if !yield(slug) {
				return
			}
		}
		sum := sha256.Sum256([]byte(name))
		hashed := fmt.Sprintf("%s-%x", plain[0], sum[:3])
		for slug, n := hashed, 2; yield(slug); n++ {
			slug = fmt.Sprintf("%s-%d", hashed, n)
		}
	}
}

func slugify(name string, unwanted *regexp.Regexp, fallback string) string {
	slug := strings.Trim(unwanted.ReplaceAllString(strings.ToLower(name), "-"), "-.")
	if slug = strings.TrimRight(slug[:min(len(slug), maxSlug)], "-."); slug == "" {
		return fallback
	}
	return slug
}
