package ledgerdb

import (
	"errors"
	"net"
	"testing"

	"github.com/redis/go-redis/v9"
)

func TestOnlyOneWriteWaitsForASilentRedis(t *testing.T) {
	t.Parallel()
	silent, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	r := &redisCounts{client: redis.NewClient(&redis.Options{Addr: silent.Addr().String(), MaxRetries: -1, ContextTimeoutEnabled: true})}
	defer r.close()
	if _, err := r.ask(t.Context(), nil, nil); !timedOut(err) {
		t.Errorf("the first got %v, want a timeout", err)
	}
	if _, err := r.ask(t.Context(), nil, nil); !errors.Is(err, errStalled) {
		t.Errorf("the second got %v, want it not to be sent", err)
	}
}
