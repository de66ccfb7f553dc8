package service

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/toolward/toolward/internal/text/textfile"
)

// reloadPeriod is how old the certificate in memory may be when a connection gets it.
const reloadPeriod = 10 * time.Second

// A certificate follows its files, so that a renewal needs no restart.
type certificate struct {
	certFile, keyFile string
	log               *slog.Logger

	mu      sync.Mutex
	current *tls.Certificate
	checked time.Time
}

func (c *certificate) load() error {
	c.checked = time.Now()
	chain, chainErr := readPEM(c.certFile)
	key, keyErr := readPEM(c.keyFile)
	if err := errors.Join(chainErr, keyErr); err != nil {
		return fmt.Errorf("load the TLS certificate: %w", err)
	}
	pair, err := tls.X509KeyPair(chain, key)
	if err != nil {
		return fmt.Errorf("load the TLS certificate %s with the key %s (both PEM, the key without a passphrase): %w", c.certFile, c.keyFile, err)
	}
	c.current = &pair
	return nil
}

func readPEM(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if data, err = textfile.Decode(data); err != nil {
		return nil, fmt.Errorf("%s is not PEM text: %w", path, err)
	}
	return data, nil
}

func (c *certificate) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.checked) > reloadPeriod {
		if err := c.load(); err != nil {
			c.log.Warn("keeping the last good certificate", "error", err)
		}
	}
	return c.current, nil
}
