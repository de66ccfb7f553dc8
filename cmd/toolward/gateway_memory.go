package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/toolward/toolward/gateway"
	"github.com/toolward/toolward/internal/guard/flow"
	"github.com/toolward/toolward/internal/vault"
)

// keepMemory gives the gateway the memory that it shares with the others of its agent. Without a key,
// it still serves a policy that does not follow data.
func (s *standalone) keepMemory(f *gatewayFlags) {
	authenticate, agent := s.config.Authenticate, cmp.Or(f.agent, f.grant, localGrant)
	s.config.Authenticate = func(ctx context.Context, token string) (gateway.Caller, error) {
		caller, err := authenticate(ctx, token)
		caller.Agent = agent
		return caller, err
	}
	key, err := memoryKey(s.cmd)
	if err != nil {
		s.config.Log.Warn("a policy that follows data will deny every call", "error", err)
		return
	}
	s.config.Memory = flow.NewKeeper(s.state, key.Derive)
}

func memoryKeyPath(cmd *cobra.Command) string { return besideDatabase(cmd, "-memory.key") }

// memoryKey returns the key of this machine's masks and hashes, which the first gateway makes.
func memoryKey(cmd *cobra.Command) (*vault.Vault, error) {
	path := memoryKeyPath(cmd)
	if _, err := vault.CreateFile(path); err != nil {
		return nil, fmt.Errorf("make the memory's key %s: %w", path, err)
	}
	return vault.ReadFile(path)
}
