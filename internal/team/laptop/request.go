package laptop

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	"github.com/toolward/toolward/gateway"
	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/text/plain"
	"github.com/toolward/toolward/policy"
)

// client follows no redirect, which would take a token elsewhere.
var client = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// Post sends JSON to one of a console's routes, and reads the answer into out unless that is nil.
// The error for a token that is refused is [gateway.ErrUnauthenticated].
func Post(ctx context.Context, address, token string, in, out any) error {
	ctx, stop := context.WithTimeout(ctx, requestTimeout)
	defer stop()
	request, err := newRequest(ctx, address, token, in)
	if err != nil {
		return err
	}
	status, reply, err := exchange(request)
	if err != nil {
		return err
	}
	return readReply(status, reply, out)
}

func newRequest(ctx context.Context, address, token string, in any) (*http.Request, error) {
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(in); err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, &body)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Content-Type", "application/json")
	return request, nil
}

// post makes one request. Only a failure of the network or of the console is errUnreachable: a refusal never is.
func (l *Link) post(ctx context.Context, path string, in, out any) error {
	timeout := requestTimeout
	if path == PathAwait {
		timeout += AwaitPeriod
	}
	bounded, stop := context.WithTimeout(ctx, timeout)
	defer stop()
	request, err := newRequest(bounded, l.URL+Prefix+path, l.Token, in)
	if err != nil {
		return err
	} else if l.ServerID != "" {
		request.Header.Set(ServerHeader, l.ServerID)
	}
	status, reply, err := exchange(request)
	if err == nil && status >= http.StatusInternalServerError {
		err = fmt.Errorf("status %d", status)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	} else if err != nil {
		if !l.offline.Swap(true) {
			l.Log.Warn("the console is out of reach; keeping the last policy, queueing the log, and denying calls whose limits are shared", "for", l.Grace, "error", err)
		}
		return fmt.Errorf("%w: %w", errUnreachable, err)
	}
	return readReply(status, reply, out)
}

func exchange(request *http.Request) (status int, body []byte, err error) {
	response, err := client.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	body, err = io.ReadAll(io.LimitReader(response.Body, 2*policy.MaxSize))
	return response.StatusCode, body, err
}

func readReply(status int, reply []byte, out any) error {
	switch {
	case status == http.StatusUnauthorized:
		return gateway.ErrUnauthenticated
	case status == http.StatusConflict:
		return audit.ErrNotPending
	case status != http.StatusOK:
		var problem struct{ Detail string }
		_ = json.Unmarshal(reply, &problem) // what is not a console has none
		return fmt.Errorf("it answered with status %d. %s", status, plain.Line(plain.Clip(problem.Detail, 300)))
	case out != nil:
		if err := json.Unmarshal(reply, out); err != nil {
			return fmt.Errorf("its answer is not a console's: %w", err)
		}
	}
	return nil
}
