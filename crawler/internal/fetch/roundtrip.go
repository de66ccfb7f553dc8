package fetch

import "net/http"

// Transport returns the client's guard, manners and time limits, for a library that makes its own requests.
// No reply may be longer than limit.
func (c *Client) Transport(limit int64) http.RoundTripper { return lent{c.transport, limit} }

type lent struct {
	*transport
	limit int64
}

func (l lent) RoundTrip(req *http.Request) (*http.Response, error) {
	return l.transport.RoundTrip(req.WithContext(withTerms(req.Context(), terms{limit: l.limit})))
}

// Refused returns the error for a reply with this status to such a request.
func Refused(req *http.Request, status int) error { return statusError(req.URL, status) }
