package templates

import (
	"context"
	"time"
)

type zoneKey struct{}

// WithZone records the reader's time zone, for [Zone].
func WithZone(ctx context.Context, zone *time.Location) context.Context {
	return context.WithValue(ctx, zoneKey{}, zone)
}

// Zone returns the reader's time zone, or UTC if that is not known.
func Zone(ctx context.Context) *time.Location {
	if zone, ok := ctx.Value(zoneKey{}).(*time.Location); ok {
		return zone
	}
	return time.UTC
}

// LocalDay is [Day] in the reader's time zone.
func LocalDay(ctx context.Context, t time.Time) string { return t.In(Zone(ctx)).Format(dayLayout) }

// FullTime writes a time in the reader's zone, with its year and the zone's name.
func FullTime(ctx context.Context, t time.Time) string {
	return t.In(Zone(ctx)).Format(dayLayout + ", 15:04:05 MST")
}
