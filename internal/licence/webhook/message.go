// Package webhook sends the change feed to licensees' addresses, signed as Standard Webhooks are.
//
// Each webhook has a cursor that moves only when a message has been accepted,
// so changes arrive in order and at least once, across failures and restarts.
package webhook

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db/catalogdb"
	"github.com/toolward/toolward/internal/licence"
	"github.com/toolward/toolward/internal/netguard"
	"github.com/toolward/toolward/internal/ops/version"
)

// An EventType says what a message is about.
type EventType string

// The types.
const (
	Changed EventType = "catalog.changed"
	Reset   EventType = "catalog.reset" // the feed has started afresh, and a mirror needs a new export
)

// An Event is the body of a message.
type Event struct {
	Type    EventType        `json:"type"`
	Changes []catalog.Change `json:"changes"`
	Removed []string         `json:"removed"`
	Cursor  catalogdb.Cursor `json:"cursor"`
}

// errGone means that the receiver has asked for no more messages.
var errGone = errors.New("the receiver answered 410 Gone")

// send makes one attempt. Its error is shown to the licensee.
func (d *Dispatcher) send(ctx context.Context, w licence.Webhook, event Event) error {
	request, err := signedRequest(ctx, w, event, d.Now())
	if err != nil {
		return err
	}
	response, err := d.client.Do(request)
	if err != nil {
		return explain(err)
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 64<<10) // only so that the connection can be used again
	switch code := response.StatusCode; {
	case code == http.StatusGone:
		return errGone
	case code/100 == 3:
		return fmt.Errorf("the receiver answered %d, and redirects are not followed", code)
	case code/100 != 2:
		return fmt.Errorf("the receiver answered %d", code)
	}
	return nil
}

// explain words a failure without the details, which could describe the operator's own network.
func explain(err error) error {
	if errors.Is(err, netguard.ErrBlocked) {
		return errors.New("the URL leads to an address that this service may not contact")
	}
	if failure, ok := errors.AsType[*url.Error](err); ok && failure.Timeout() {
		return fmt.Errorf("the receiver did not answer within %s", attemptTimeout)
	}
	return errors.New("no connection could be made: check the host name, the port and the certificate")
}

func signedRequest(ctx context.Context, w licence.Webhook, event Event, now time.Time) (*http.Request, error) {
	body, err := json.Marshal(event)
	if err != nil {
		return nil, err
	}
	id, timestamp := w.ID+"_"+string(event.Cursor), strconv.FormatInt(now.Unix(), 10)
	signature, err := sign(w.Secret, id, timestamp, body)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, w.URL, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "toolward/"+version.String())
	request.Header.Set("Webhook-Id", id)
	request.Header.Set("Webhook-Timestamp", timestamp)
	request.Header.Set("Webhook-Signature", signature)
	return request, nil
}

func sign(secret, id, timestamp string, body []byte) (string, error) {
	if secret == "" {
		return "", errors.New("this service can no longer read the signing secret; make a new webhook with this one's cursor, and delete this one")
	}
	key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, licence.SecretPrefix))
	if err != nil {
		return "", fmt.Errorf("read the signing secret: %w", err)
	}
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(id + "." + timestamp + "."))
	mac.Write(body)
	return "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil)), nil
}
