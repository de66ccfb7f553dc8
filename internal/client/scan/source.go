package scan

import (
	"context"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/client/launch"
)

// An Extractor finds the tools in source on this machine without running it. If there are none, notes say why.
type Extractor func(context.Context, launch.Source) (found *catalog.Snapshot, notes []string, err error)

// readSource judges a server by the code that its entry would run.
func (sc Scanner) readSource(ctx context.Context, s *Server) {
	source := s.Target.Source
	found, notes, err := sc.Extract(ctx, source)
	if err != nil {
		s.notScanned(Unknown, "its source could not be read: "+err.Error())
		return
	} else if found == nil {
		s.notScanned(Unknown, strings.TrimSuffix("its source was read, and gave no tools. "+strings.Join(notes, " "), "."))
		return
	}
	if found.Version = s.Target.Package.Version; source.Presumed {
		found.Complete, found.Notes = false, append([]string{"Its command is not installed here, so the project's own command of that name was read."}, found.Notes...)
	}
	s.judge(*found, "")
}

// doubtOthers keeps a list of tools from counting as whole if the launch runs more than that server.
func (s *Server) doubtOthers() {
	for _, other := range s.Target.Others {
		if s.Complete() && other.String() != s.Launches {
			s.Observed.Complete, s.Observed.Notes = false, append([]string{"Its launch also runs " + other.String() + "."}, s.Observed.Notes...)
		}
	}
}

func codeFindings(s *Server) (found []Finding) {
	for i, e := range s.Entries {
		if e.Code == nil || s.Disabled {
			continue
		}
		for _, f := range e.Code.Findings {
			message := e.Name + ": " + f.Message
			if len(f.Evidence) > 0 {
				message += " See " + f.Evidence[0].Position() + "."
			}
			if s.Tools[i].Blocked {
				f.Severity, message = catalog.RiskLow, message+" The policy blocks this tool."
			}
			found = append(found, newFinding(UndeclaredCode, f.Severity, e.Name+" "+string(f.ID), message, s).of(e.Name))
		}
	}
	return found
}
