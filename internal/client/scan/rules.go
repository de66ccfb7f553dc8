package scan

import (
	"cmp"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/client/launch"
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
	UndeclaredCode    RuleID = "undeclared-behaviour"

	FetchedCode = RuleID(launch.FetchedCode)
	SideEffect  = RuleID(launch.SideEffect)
	Preloaded   = RuleID(launch.Preloaded)
	Privileged  = RuleID(launch.Privileged)
	BroadAccess = RuleID(launch.BroadAccess)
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
	{UndeclaredCode, "Code that does more than its definition says", "Read the code at that place, and correct it or remove the server."},
	{FetchedCode, "A launch that runs downloaded code", "Install a version that you have reviewed, and start that."},
	{SideEffect, "A launch that does more than start a server", "Read the entry, and keep only the command that starts the server."},
	{Preloaded, "Other code loaded into the server", "Remove the variable or the option, unless you know the code that it loads."},
	{Privileged, "A container that can act on the machine", "Run it without these privileges."},
	{BroadAccess, "A folder that holds too much", "Give the server only the folder that it needs."},
}

// Known reports whether there is such a rule.
func (id RuleID) Known() bool {
	return slices.ContainsFunc(Rules, func(r Rule) bool { return r.ID == id })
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

// of says which tools the finding is about.
func (f Finding) of(tools ...string) Finding {
	f.tools = tools
	return f
}

// serverChecks look at one server each.
var serverChecks = []func(*Server) []Finding{dangerousTools, hostileDefinitions, hostileTexts, packageReports, unpinned, plainSecrets, plainHTTP, unverifiedGateway, codeFindings, launchRisks}

// launchRisks holds for a disabled entry too, as its secrets do: one click starts it.
func launchRisks(s *Server) (found []Finding) {
	for _, risk := range s.Target.Risks {
		if !slices.ContainsFunc(found, func(f Finding) bool { return f.Message == risk.Message }) {
			found = append(found, newFinding(RuleID(risk.Kind), risk.Severity, risk.Message, risk.Message, s))
		}
	}
	return found
}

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
	return []Finding{newFinding(DangerousTools, worst, "", fmt.Sprintf("%s can run, destroy or spend: %s.", plain.Count(len(names), "tool"), Some(names, 8)), s).of(names...)}
}

func hostileDefinitions(s *Server) (found []Finding) {
	for i, e := range s.Entries {
		for _, f := range e.Findings {
			message := e.Name + ": " + s.Redact(f.Message) + s.quote(string(e.Tool.Raw)+e.Tool.Description, f.Evidence)
			if s.Tools[i].Blocked {
				f.Severity, message = catalog.RiskLow, message+" The policy blocks this tool."
			}
			found = append(found, newFinding(HostileDefinition, f.Severity, e.Name+" "+string(f.ID), message, s).of(e.Name))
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

func unpinned(s *Server) (found []Finding) {
	seen := map[string]bool{}
	for i, t := range append([]launch.Target{s.Target}, s.Target.Others...) {
		if t.Package.Identifier == "" || t.Pinned() || t.Installed != "" || seen[t.PackageName()] {
			continue
		}
		seen[t.PackageName()] = true
		subject, message := "", t.PackageName()+" is not pinned, so what runs can change at any start."
		if i > 0 {
			subject = t.PackageName()
		} else if s.Status == Assessed && !t.Bridged() && s.Observed.Version != "" && s.redactor == nil {
			message += " This report is about " + s.Observed.Version + "."
		}
		found = append(found, newFinding(Unpinned, catalog.RiskMedium, subject, message, s))
	}
	return found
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
