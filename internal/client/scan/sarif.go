package scan

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/ops/version"
	"github.com/toolward/toolward/internal/text/plain"
)

type sarifLog struct {
	Schema  string     `json:"$schema"`
	Version string     `json:"version"`
	Runs    []sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver struct {
			Name    string      `json:"name"`
			Version string      `json:"version"`
			Rules   []sarifRule `json:"rules"`
		} `json:"driver"`
	} `json:"tool"`
	Invocations []sarifInvocation `json:"invocations"`
	Results     []sarifResult     `json:"results"`
	Properties  Summary           `json:"properties"`
}

type sarifRule struct {
	ID    RuleID    `json:"id"`
	Short sarifText `json:"shortDescription"`
	Help  sarifText `json:"help"`
}

type sarifInvocation struct {
	Successful    bool        `json:"executionSuccessful"`
	Notifications []sarifNote `json:"toolExecutionNotifications"`
}

type sarifNote struct {
	Level     string          `json:"level"`
	Message   sarifText       `json:"message"`
	Locations []sarifLocation `json:"locations"`
}

type sarifResult struct {
	Rule RuleID `json:"ruleId"`
	sarifNote
	Suppressions []sarifSuppression `json:"suppressions,omitempty"`
	Fingerprints map[string]string  `json:"partialFingerprints"`
	Properties   struct {
		Severity catalog.Risk `json:"severity"`
	} `json:"properties"`
}

type sarifSuppression struct {
	Kind          string `json:"kind"`
	Status        string `json:"status"`
	Justification string `json:"justification"`
}

type sarifText struct {
	Text string `json:"text"`
}

type sarifLocation struct {
	Physical struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region struct {
			StartLine int `json:"startLine"`
		} `json:"region"`
	} `json:"physicalLocation"`
}

// WriteSARIF writes the report as SARIF 2.1.0, with the paths under root relative to it.
// Findings are results. What was not scanned is a notification, and makes the run unsuccessful.
func (r *Report) WriteSARIF(w io.Writer, root string) error {
	run := sarifRun{Results: []sarifResult{}, Properties: r.Summary}
	run.Tool.Driver.Name, run.Tool.Driver.Version = "Toolward", version.String()
	for _, rule := range Rules {
		run.Tool.Driver.Rules = append(run.Tool.Driver.Rules, sarifRule{rule.ID, sarifText{rule.Title}, sarifText{rule.Advice}})
	}
	for _, f := range slices.Concat(r.Findings, r.Waived) {
		result := sarifResult{Rule: f.Rule, sarifNote: newSARIFNote(sarifLevel(f.Severity), strings.Join(f.Servers, ", ")+": "+f.Message+" Fix: "+f.Fix, fileURI(f.Config, root), f.Line)}
		identity := fmt.Sprint(f.Rule, fileURI(f.Config, root), f.about[0].Entry.Key(), f.Servers, f.subject)
		result.Fingerprints = map[string]string{"toolward/v1": fmt.Sprintf("%.16x", sha256.Sum256([]byte(identity)))}
		result.Properties.Severity = f.Severity
		if f.Waiver != nil {
			result.Suppressions = []sarifSuppression{{"external", "accepted", f.Waiver.Reason + " (until " + f.Waiver.Expires + ")"}}
		}
		run.Results = append(run.Results, result)
	}
	run.Invocations = []sarifInvocation{{r.Summary.NotScanned+r.Summary.UnreadableConfigs == 0, r.notifications(root)}}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}})
}

func (r *Report) notifications(root string) []sarifNote {
	notes := []sarifNote{}
	for _, c := range r.Configs {
		if c.Error != "" {
			notes = append(notes, newSARIFNote("error", "This config was not scanned: "+c.Error, fileURI(c.Path, root), 1))
		}
	}
	for _, s := range r.Servers {
		level, message := "warning", s.Name+": "+s.Standing()+": "+s.Reason
		switch s.Status {
		case Failed:
			level = "error"
		case Assessed:
			message = s.Name + ": its list of tools is incomplete"
		}
		if !s.Complete() {
			notes = append(notes, newSARIFNote(level, message, fileURI(s.Config, root), s.Line))
		}
		if lines := s.remaining(); len(lines) > 0 {
			notes = append(notes, newSARIFNote("note", s.Name+", behind its gateway: "+strings.Join(lines, " "), fileURI(s.Config, root), s.Line))
		}
		if s.Status == Assessed && len(s.Observed.TextNotes) > 0 {
			message := s.Name + ": not all of its text was examined. " + strings.Join(s.Observed.TextNotes, " ")
			notes = append(notes, newSARIFNote("warning", message, fileURI(s.Config, root), s.Line))
		}
	}
	return notes
}

// sarifMarkup escapes what SARIF would read as a link or a placeholder.
var sarifMarkup = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "{", "{{", "}", "}}")

func newSARIFNote(level, message, uri string, line int) sarifNote {
	var at sarifLocation
	at.Physical.Artifact.URI, at.Physical.Region.StartLine = uri, max(line, 1)
	return sarifNote{level, sarifText{sarifMarkup.Replace(plain.Line(message))}, []sarifLocation{at}}
}

func sarifLevel(severity catalog.Risk) string {
	switch severity {
	case catalog.RiskCritical, catalog.RiskHigh:
		return "error"
	case catalog.RiskLow:
		return "note"
	}
	return "warning"
}

func fileURI(path, root string) string {
	if relative, err := filepath.Rel(root, path); err == nil && filepath.IsLocal(relative) {
		path = relative
	}
	u := url.URL{Path: filepath.ToSlash(path)}
	if filepath.IsAbs(path) {
		u.Scheme, u.Path = "file", "/"+strings.TrimPrefix(u.Path, "/")
	}
	return u.String()
}
