package scan

import (
	"cmp"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/netguard/addr"
	"github.com/toolward/toolward/internal/text/plain"
)

// A RuleID names a kind of finding.
type RuleID string

// The kinds of finding.
const (
	DangerousTools    RuleID = "dangerous-tools"
	HostileDefinition RuleID = "hostile-definition"
	Advisory          RuleID = "advisory"
	Deprecated        RuleID = "deprecated"
	Unpinned          RuleID = "unpinned-version"
	PlainSecret       RuleID = "plaintext-secret"
	PlainHTTP         RuleID = "unencrypted-url"
	Shadowing         RuleID = "tool-shadowing"
	LeakPath          RuleID = "leak-path"
	SilentChange      RuleID = "silent-change"
	UnverifiedGateway RuleID = "unverified-gateway"
)

// A Rule explains a kind of finding.
type Rule struct {
	ID            RuleID
	Title, Advice string
}

// Rules are all the kinds of finding.
var Rules = []Rule{
	{DangerousTools, "Tools that run, destroy or spend", `Block or limit them with "toolward protect".`},
	{HostileDefinition, "A definition shows signs of being hostile", "Read the definition, and remove the server unless you can explain it."},
	{Advisory, "A published advisory", "Move to a version that is not affected."},
	{Deprecated, "A deprecated package", "Move to a server that is maintained."},
	{Unpinned, "An unpinned version", "Name an exact version, so that a new release cannot run before you have reviewed it."},
	{PlainSecret, "A secret in plain text", "Refer to a variable instead, and replace the secret if this file was ever shared."},
	{PlainHTTP, "An unencrypted connection", "Use the server's https address."},
	{Shadowing, "Tools of one name in several servers", "Hide or disable all but one, so that a call cannot go to the wrong server."},
	{LeakPath, "Private data, untrusted content and a way out", `Run "toolward protect", so that the guard follows data between them, or remove one of the three.`},
	{SilentChange, "Definitions changed with no new version", `Review them with "toolward policy update", and pin them.`},
	{UnverifiedGateway, "A gateway that may not be Toolward", `Start the installed program, as "toolward protect" does.`},
}

// Rule returns what the ID stands for.
func (id RuleID) Rule() Rule {
	return Rules[slices.IndexFunc(Rules, func(r Rule) bool { return r.ID == id })]
}

func newFinding(rule RuleID, severity catalog.Risk, subject, message string, about ...*Server) Finding {
	f := Finding{Rule: rule, Severity: severity, Config: about[0].Config, Line: about[0].Line, Message: message, subject: subject, about: about}
	for _, s := range about {
		f.Servers = append(f.Servers, s.Name)
	}
	return f
}

// serverChecks look at one server each.
var serverChecks = []func(*Server) []Finding{dangerousTools, hostileDefinitions, hostileTexts, packageReports, unpinned, plainSecrets, plainHTTP, unverifiedGateway}

func unverifiedGateway(s *Server) []Finding {
	if s.Unverified == nil || s.Disabled {
		return nil
	}
	return []Finding{newFinding(UnverifiedGateway, catalog.RiskHigh, "", "It reads as a gateway, but "+s.Unverified.Error()+". No policy counts for it.", s)}
}

func dangerousTools(s *Server) []Finding {
	names, worst := s.Dangerous(), catalog.RiskHigh
	if len(names) == 0 || s.Disabled {
		return nil
	}
	if slices.ContainsFunc(s.Tools, func(t Tool) bool { return t.Name == names[0] && t.Risk == catalog.RiskCritical }) {
		worst = catalog.RiskCritical
	}
	return []Finding{newFinding(DangerousTools, worst, "", fmt.Sprintf("%s can run, destroy or spend: %s.", plain.Count(len(names), "tool"), Some(names, 8)), s)}
}

func hostileDefinitions(s *Server) (found []Finding) {
	for i, e := range s.Entries {
		for _, f := range e.Findings {
			message := e.Name + ": " + s.Redact(f.Message) + s.quote(string(e.Tool.Raw)+e.Tool.Description, f.Evidence)
			if s.Tools[i].Blocked {
				f.Severity, message = catalog.RiskLow, message+" The policy blocks this tool."
			}
			found = append(found, newFinding(HostileDefinition, f.Severity, e.Name+" "+string(f.ID), message, s))
		}
	}
	return found
}

// quote cites a definition only if none of it comes from the config, since an excerpt could hold part of a secret.
func (s *Server) quote(whole string, evidence []catalog.Evidence) string {
	if len(evidence) == 0 {
		return ""
	} else if s.Redact(whole) != whole {
		return " See its " + evidence[0].Field + "."
	}
	return fmt.Sprintf(" Its %s has “%s”.", evidence[0].Field, plain.Clip(evidence[0].Text, 160))
}

func packageReports(s *Server) (found []Finding) {
	for _, a := range s.record.Advisories {
		message := strings.TrimSpace(fmt.Sprintf("The catalog lists %s for its package. %s", a.ID, plain.Clip(a.Summary, 200)))
		found = append(found, newFinding(Advisory, cmp.Or(a.Severity, catalog.RiskUnknown), a.ID, message, s))
	}
	if s.record.Deprecated != "" {
		found = append(found, newFinding(Deprecated, catalog.RiskLow, "", "Its publisher says: "+plain.Clip(s.record.Deprecated, 200), s))
	}
	return found
}

func unpinned(s *Server) []Finding {
	t := s.Target
	if t.Package.Identifier == "" || t.Pinned() || t.Installed != "" {
		return nil
	}
	message := t.PackageName() + " is not pinned, so what runs can change at any start."
	if s.Status == Assessed && t.URL == "" && s.Observed.Version != "" && s.redactor == nil {
		message += " This report is about " + s.Observed.Version + "."
	}
	return []Finding{newFinding(Unpinned, catalog.RiskMedium, "", message, s)}
}

// maxSecretFindings is how many one server gets. The last of them covers the rest.
const maxSecretFindings = 10

func plainSecrets(s *Server) (found []Finding) {
	places := s.Inner.Secrets()
	if len(places) > maxSecretFindings {
		places = append(places[:maxSecretFindings-1], Some(places[maxSecretFindings-1:], 3))
	}
	for _, place := range places {
		message := "A secret is written out in " + place + "."
		if strings.Contains(place, "argument") {
			message += " Other users of the machine can see arguments."
		}
		found = append(found, newFinding(PlainSecret, catalog.RiskHigh, place, message, s))
	}
	return found
}

func plainHTTP(s *Server) []Finding {
	u, err := url.Parse(s.Target.URL)
	if err != nil || u.Scheme != "http" && u.Scheme != "ws" || addr.IsLoopback(u.Host) || addr.InLocalhostDomain(u.Hostname()) {
		return nil
	}
	if ip, _ := netip.ParseAddr(u.Hostname()); ip.IsUnspecified() {
		return nil
	}
	return []Finding{newFinding(PlainHTTP, catalog.RiskMedium, "", "Calls and credentials reach "+u.Host+" unencrypted.", s)}
}
