package site

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"strings"
	"sync"

	"github.com/labstack/echo/v4"

	"github.com/toolward/toolward/internal/authoring/attack"
	"github.com/toolward/toolward/internal/authoring/drill"
	"github.com/toolward/toolward/internal/authoring/drill/play"
	"github.com/toolward/toolward/policy/recommend"
	pages "github.com/toolward/toolward/templates/site"
	"github.com/toolward/toolward/web/internal/router"
)

func (s *site) attack(c echo.Context) error {
	slug, download := strings.CutSuffix(c.Param("pattern"), ".json")
	pattern, ok := attack.Find(slug)
	switch {
	case !ok, download && pattern.Policy == "":
		return echo.ErrNotFound
	case download:
		return sendPolicy(c, pattern.Policy+"\n")
	}
	// A visitor who leaves does not end the run, so nobody can make the site play a drill twice.
	drills, err := s.drills.of(context.WithoutCancel(c.Request().Context()), pattern)
	if err != nil {
		cmp.Or(s.Log, slog.Default()).Error("an attack's page goes without its drills", "attack", slug, "error", err)
	}
	return router.Render(c, http.StatusOK, pages.AttackPage(pattern, drills))
}

// playedDrills plays each attack's drills when its page is first asked for, and keeps what came of them.
type playedDrills struct {
	playing sync.Mutex
	bySlug  sync.Map // of []drill.Comparison
}

func (p *playedDrills) of(ctx context.Context, pattern attack.Pattern) (played []drill.Comparison, err error) {
	if _, done := p.bySlug.Load(pattern.Slug); !done {
		p.playing.Lock()
		defer p.playing.Unlock()
	}
	if kept, done := p.bySlug.Load(pattern.Slug); done {
		return kept.([]drill.Comparison), nil
	}
	servers := play.Recommended(drill.Tools(), recommend.Guarded)
	for _, id := range pattern.Drills {
		session, err := drill.Find(drill.Sessions(), id)
		if err != nil {
			return nil, err
		}
		comparison, err := play.Compare(ctx, session, servers)
		if err != nil {
			return nil, err
		}
		played = append(played, comparison)
	}
	p.bySlug.Store(pattern.Slug, played)
	return played, nil
}
