-- What agents have been shown: facts about each result, and keyed hashes of what it named. No content is kept.
CREATE TABLE agent_memory (
    organization TEXT NOT NULL,
    agent        TEXT NOT NULL,
    serial       BIGINT NOT NULL, -- rises for each agent
    seen         BIGINT NOT NULL,
    facts        TEXT NOT NULL, -- JSON
    hashes       BLOB NOT NULL,
    PRIMARY KEY (organization, agent, serial)
);

ALTER TABLE audit ADD COLUMN chain TEXT NOT NULL DEFAULT '';
