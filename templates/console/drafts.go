package console

import "net/url"

// state tells drafts.js what to do with the draft that the browser keeps: to resume, offer, drop or replace it.
func (d Draft) state(f Frame) string {
	switch {
	case d.Requested:
		return "requested"
	case d.Kept == "":
		return "opened"
	case d.Base > 0 && d.Diff == "" && d.Note == "" && f.Failed == nil:
		return "unchanged"
	}
	return "edited"
}

// savedName is the name of the policy that the draft changes, or empty for a new one.
func (d Draft) savedName() string {
	if d.Base == 0 {
		return ""
	}
	return d.Name
}

// query opens the builder on the draft's policy, in the same view.
func (d Draft) query() string {
	if d.Base == 0 {
		return "new&view=" + d.view()
	}
	return "policy=" + url.QueryEscape(d.Name) + "&view=" + d.view()
}
