package catalogdb

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db"
)

// assessAhead classifies those of the tools that are new on another core, while the writer stores them. The function that it returns ends that.
func (w *writer) assessAhead(ctx context.Context, tools []catalog.Tool) (stop func(), err error) {
	assessed := map[catalog.Digest]bool{}
	if err := eachIn(ctx, w.tx, `SELECT digest FROM assessments WHERE classifier = $1 AND `+shortDigest, ``, shortDigests(tools), func(row db.Scanner) error {
		digest, err := db.Column[catalog.Digest](row)
		assessed[digest] = true
		return err
	}, w.classifier.Version); err != nil {
		return nil, err
	}
	tools = slices.DeleteFunc(tools, func(t catalog.Tool) bool { return assessed[t.Digest] })
	classify, ahead := w.classifier.Tool, make(map[catalog.Digest]func() catalog.Assessment, len(tools))
	for _, t := range tools {
		if ahead[t.Digest] == nil {
			ahead[t.Digest] = sync.OnceValue(func() catalog.Assessment { return classify(t) })
		}
	}
	w.classifier.Tool = func(t catalog.Tool) catalog.Assessment {
		if assess := ahead[t.Digest]; assess != nil {
			return assess()
		}
		return classify(t)
	}
	var stopped atomic.Bool
	var running sync.WaitGroup
	running.Go(func() {
		for i := 0; i < len(tools) && !stopped.Load(); i++ {
			ahead[tools[i].Digest]()
		}
	})
	return func() { stopped.Store(true); running.Wait() }, nil
}

// toolsIn returns the tools of each item's snapshot, if it has one.
func toolsIn[T any](items []T, snapshot func(T) *catalog.Snapshot) (tools []catalog.Tool) {
	for _, item := range items {
		if s := snapshot(item); s != nil {
			tools = append(tools, s.Tools...)
		}
	}
	return tools
}
