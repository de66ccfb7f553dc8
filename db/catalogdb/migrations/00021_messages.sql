-- What visitors have sent through the contact form.
CREATE TABLE messages (
    id           INTEGER PRIMARY KEY,
    received_at  BIGINT NOT NULL,
    topic        TEXT NOT NULL,
    name         TEXT NOT NULL,
    email        TEXT NOT NULL,
    organization TEXT NOT NULL,
    body         TEXT NOT NULL
);
