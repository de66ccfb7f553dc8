package licence

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"time"

	"github.com/toolward/toolward/catalog"
)

// MaxWebhooks is how many webhooks one key may have.
const MaxWebhooks = 10

// ErrTooManyWebhooks means that a key already has [MaxWebhooks].
var ErrTooManyWebhooks = fmt.Errorf("a key may have %d webhooks", MaxWebhooks)

// SecretPrefix starts a webhook's secret. The rest is the signing key in base64.
const SecretPrefix = "whsec_"

// A Webhook sends the change feed to a licensee's address.
type Webhook struct {
	ID          string       `json:"id"`
	URL         string       `json:"url"`
	MinSeverity catalog.Risk `json:"min_severity"`
	Created     time.Time    `json:"created"`
	Delivery

	Key    string `json:"-"` // its owner's id
	Secret string `json:"-"` // empty if the key that it was stored under is lost
}

// Delivery is how far a webhook has got.
type Delivery struct {
	Cursor      string    `json:"cursor"`   // all before it has been delivered
	Failures    int       `json:"failures"` // in a row
	LastError   string    `json:"last_error,omitempty"`
	NextAttempt time.Time `json:"next_attempt,omitzero"`
	Paused      bool      `json:"paused"`

	// Through is the last change of the message being attempted, so that a retry repeats it exactly. It is 0 between messages.
	Through int64 `json:"-"`
	// Revision counts the updates, so that of two processes only one takes an attempt.
	Revision int64 `json:"-"`
}

// NewWebhook returns a webhook with a new secret, which will be sent the changes after cursor.
func NewWebhook(key, url string, minSeverity catalog.Risk, cursor string, now time.Time) Webhook {
	secret := make([]byte, 32)
	rand.Read(secret)
	return Webhook{
		ID: newID("wh_"), URL: url, MinSeverity: minSeverity, Created: now.UTC().Truncate(time.Second),
		Delivery: Delivery{Cursor: cursor}, Key: key, Secret: SecretPrefix + base64.StdEncoding.EncodeToString(secret),
	}
}
