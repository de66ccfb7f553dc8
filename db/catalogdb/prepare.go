package catalogdb

import (
	"context"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/index/search"
)

// A preparedTool is what is worked out from a definition alone.
type preparedTool struct {
	assessment catalog.Assessment
	words      search.ToolWords
}

// Prepare reads the observations' new tools ahead of [Catalog.Ingest], which would otherwise do so
// while it keeps other writers waiting. It only saves time. Call release once they are ingested.
func (c *Catalog) Prepare(ctx context.Context, observations ...catalog.Observation) (release func()) {
	tools := map[catalog.Digest]catalog.Tool{}
	var digests []catalog.Digest
	for _, o := range observations {
		if o.Snapshot != nil {
			for _, t := range o.Snapshot.Tools {
				tools[t.Digest], digests = t, append(digests, t.Digest)
			}
		}
	}
	// If this fails, stored tools are assessed in vain, and Ingest reports the fault.
	_ = eachIn(context.WithoutCancel(ctx), c.db, `SELECT digest FROM assessments WHERE classifier = $1 AND digest`, ``, digests, func(row db.Scanner) error {
		digest, err := db.Column[catalog.Digest](row)
		delete(tools, digest)
		return err
	}, c.classifier.Version)
	for digest, t := range tools {
		c.prepared.Store(digest, &preparedTool{c.classifier.Tool(t), search.WordsOf(t)})
	}
	return func() {
		for digest := range tools {
			c.prepared.Delete(digest)
		}
	}
}

// preparedClassifier is the classifier, with what [Catalog.Prepare] has worked out.
func (c *Catalog) preparedClassifier() Classifier {
	classifier := c.classifier
	classifier.Tool = func(t catalog.Tool) catalog.Assessment {
		if p, ok := c.prepared.Load(t.Digest); ok {
			return p.(*preparedTool).assessment
		}
		return c.classifier.Tool(t)
	}
	return classifier
}

// preparedWords is [search.WordsOf], likewise.
func (c *Catalog) preparedWords(t catalog.Tool) search.ToolWords {
	if p, ok := c.prepared.Load(t.Digest); ok {
		return p.(*preparedTool).words
	}
	return search.WordsOf(t)
}
