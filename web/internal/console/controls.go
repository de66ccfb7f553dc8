package console

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/authoring/policyedit"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/team/hosted"
	"github.com/toolward/toolward/policy"
	"github.com/toolward/toolward/policy/recommend"
	screens "github.com/toolward/toolward/templates/console"
)

// pressed returns the button that sent the builder's form: a verb, and what it acts on.
func pressed(form url.Values) (verb, object string) {
	verb, object, _ = strings.Cut(form.Get("do"), " ")
	return verb, object
}

// viewAfter returns the key of the tool whose rules are open, and whether the JSON is, once the button has acted.
func viewAfter(form url.Values) (focus string, asJSON bool) {
	focus, view := form.Get("focus"), form.Get("view")
	switch verb, object := pressed(form); verb {
	case "focus", "limit":
		focus = object
	case "view":
		view = object
	}
	return focus, view == "json"
}

// apply returns an edit's text with its profile and its controls applied. After an error it returns the text without the controls.
func (r *request) apply(in edit, tools []catalog.Tool) (string, error) {
	verb, object := pressed(in.Form)
	if verb == "profile" {
		in.Profile, in.Form = object, nil
	}
	if in.Profile != "" {
		profile, err := recommend.ParseProfile(in.Profile)
		if err != nil {
			return in.Text, team.InvalidBecause("", err)
		}
		text, err := recommend.Policy(hosted.Assess(tools), recommend.Options{Profile: profile, Exact: !r.server.Listed.IsZero()}).Format()
		if err != nil {
			return in.Text, err
		}
		in.Text = string(text)
	}
	if _, err := loadPolicy(in.Text); err != nil {
		return in.Text, err
	}
	text, err := policyedit.Rewrite(in.Text, func(doc *policy.Document) error {
		if err := applyModes(doc, in.Form); err != nil {
			return err
		}
		return applyButton(doc, in.Form, tools)
	})
	if invalid, ok := errors.AsType[*policy.Error](err); ok { // its line is in a text that nobody has seen
		err = errors.New(invalid.Message)
	}
	if err != nil {
		return text, team.InvalidBecause("", err)
	}
	return text, nil
}

// applyModes gives each tool and each harmful effect what its controls show. It changes only what differs, so what they cannot show stays.
func applyModes(doc *policy.Document, form url.Values) error {
	doc.Default = policy.Action(cmp.Or(form.Get("default"), string(doc.Default))) // first, since it is for the tools that have no controls
	for _, kind := range catalog.HarmfulEffects() {
		if action := form.Get("effect " + string(kind)); action != "" {
			if err := policyedit.SetEffectAction(doc, kind, policy.Action(action)); err != nil {
				return err
			}
		}
	}
	for _, field := range slices.Sorted(maps.Keys(form)) {
		key, ok := strings.CutPrefix(field, "mode ")
		if !ok {
			continue
		}
		name, mode := screens.Unkey(key), policyedit.Mode(form.Get(field))
		shown, rate := policyedit.RateOf(doc, name), policyedit.ParseRate(form.Get("max "+key), form.Get("window "+key))
		if err := policyedit.SetMode(doc, name, mode); err != nil {
			return err
		}
		switch {
		case !form.Has("max "+key) || mode != policyedit.Approve && mode != policyedit.Limit:
		case mode == policyedit.Limit && rate.Max == "":
			return fmt.Errorf("give the most calls that %s may have", name)
		case rate != shown && rate.Max+shown.Max != "":
			if err := policyedit.SetRate(doc, name, rate); err != nil {
				return err
			}
		}
	}
	return nil
}

// ruleBegun reports whether any of the controls for a new rule has been touched.
func ruleBegun(form url.Values) bool {
	return form.Get("rule_test") != "" || strings.TrimSpace(form.Get("rule_value")) != "" || cmp.Or(form.Get("rule_list"), policyedit.Require) != policyedit.Require
}

func applyButton(doc *policy.Document, form url.Values, tools []catalog.Tool) error {
	verb, object := pressed(form)
	key, _ := viewAfter(form)
	if verb == "focus" {
		key = form.Get("focus") // a rule that was typed belongs to the tool that was open
	}
	name := screens.Unkey(key)
	tool, listed := team.FindTool(tools, name)
	if !listed {
		tool.Name = name
	}
	entry := hosted.Assess([]catalog.Tool{tool})[0]
	if verb == "add" || ruleBegun(form) { // no other button may drop it
		offers := policyedit.Offers(entry)
		i := slices.IndexFunc(offers, func(o policyedit.Offer) bool { return o.Key == form.Get("rule_test") })
		if i < 0 {
			return errors.New("choose the argument and the test of the new rule")
		}
		if err := offers[i].Add(doc, name, form.Get("rule_list"), form.Get("rule_value")); err != nil {
			return err
		}
	}
	switch verb {
	case "remove":
		policyedit.Remove(doc, name, object)
	case "pin":
		policyedit.Change(doc, name, func(t *policy.Tool) { t.Pin = tool.Digest })
	case "unpin":
		policyedit.Change(doc, name, func(t *policy.Tool) { t.Pin = "" })
	case "limit":
		return tighten(doc, entry, recommend.Profile(form.Get("advice")))
	}
	return nil
}

// tighten gives a tool the mode, the rate and the rules on effects that a profile recommends, or at least a limit. It never loosens what is there.
func tighten(doc *policy.Document, entry catalog.Entry, profile recommend.Profile) error {
	name, advised := entry.Tool.Name, recommend.Policy([]catalog.Entry{entry}, recommend.Options{Profile: profile})
	mode := policyedit.ModeOf(advised, name)
	if mode != policyedit.Hide {
		for _, rule := range advised.Effects {
			policyedit.GuardTool(doc, name, rule)
		}
	}
	if mode == policyedit.Allow {
		mode = policyedit.Limit
	}
	if !mode.Stricter(policyedit.ModeOf(doc, name)) {
		return nil
	}
	if rate := policyedit.RateOf(advised, name); rate.Max != "" && policyedit.RateOf(doc, name).Max == "" {
		if err := policyedit.SetRate(doc, name, rate); err != nil {
			return err
		}
	}
	return policyedit.SetMode(doc, name, mode)
}
