package main

import (
	"context"
	"time"

	"github.com/spf13/pflag"

	"github.com/toolward/toolward/crawler"
	"github.com/toolward/toolward/crawler/source"
)

// crawlPart carries out the crawls that the site and the console queue, and those of the schedule.
func crawlPart(flags *pflag.FlagSet) func(context.Context, *site) error {
	var settings crawlFlags
	settings.add(flags)
	every := flags.Duration("crawl-every", 0, "crawl again after this `pause`, such as 1h (default: never)")
	sources := flags.StringArray("crawl-source", []string{string(source.Registry)}, "`source` for --crawl-every, as for the crawl command (repeatable)")
	return func(ctx context.Context, s *site) error {
		options, err := settings.options()
		if err != nil {
			return err
		}
		targets, err := crawlTargets(*sources, -1)
		if err != nil {
			return err
		}
		if *every != 0 && *every < time.Second {
			return usageErrorf("--crawl-every must be at least 1s")
		}
		c := crawler.New(s.catalog, options)
		s.tasks.Go(func() error { c.ServeRequests(ctx, s.log); return nil })
		if *every > 0 {
			s.tasks.Go(func() error { c.CrawlEvery(ctx, *every, targets, s.log); return nil })
		}
		return nil
	}
}
