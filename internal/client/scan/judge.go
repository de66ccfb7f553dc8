package scan

import (
	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify"
	"github.com/toolward/toolward/internal/index/codecheck"
)

// judge assesses and grades a server by a snapshot that the catalog has not judged. Its code was read from codeVersion.
func (s *Server) judge(snapshot catalog.Snapshot, codeVersion string) {
	entries := make([]catalog.Entry, len(snapshot.Tools))
	for i, a := range classify.Tools(snapshot.Tools) {
		entries[i] = catalog.Entry{Tool: snapshot.Tools[i], Assessment: a}
	}
	entries = codecheck.Apply(entries, snapshot.Code, codeVersion)
	texts := classify.Texts(snapshot.Texts)
	s.assessed(entries, snapshot.Sighting, classify.GradeTexts(classify.Grade(entries, snapshot.Complete), texts).WithAdvisories(s.record.Advisories).Grade)
	s.setTexts(texts)
}

// Recall judges a server whose tools the catalog lacks by those that its policy was written for, unless it now pins another version.
func (s *Server) Recall(snapshot catalog.Snapshot) {
	if s.Status == Assessed || len(snapshot.Tools) == 0 || !s.Target.Bridged() && s.Target.Pinned() && snapshot.Version != s.Target.Package.Version {
		return
	}
	s.judge(snapshot, snapshot.Version)
}
