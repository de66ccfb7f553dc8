-- What another Toolward says of a server. A listing with this id, whose source is the mirror, ties it to a server here.
CREATE TABLE mirrored (
    listing_id  TEXT NOT NULL,
    mirror      TEXT NOT NULL,
    slug        TEXT NOT NULL,   -- at the mirror
    digest      TEXT NOT NULL,   -- of the line that it came in
    loaded      BIGINT NOT NULL, -- the latest export that it was in, or followed
    snapshot_id BIGINT NOT NULL, -- 0 if its tools are unknown
    record      TEXT NOT NULL,   -- mirror.Copy, without its tools and texts
    UNIQUE (listing_id, mirror),
    UNIQUE (mirror, slug)
);
