package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"
)

// headerVariablesPart takes headers from the environment, for clients that cannot expand a variable into one.
// It comes before loginPart, which leaves an Authorization header alone.
func headerVariablesPart(flags *pflag.FlagSet) func(context.Context, *standalone) error {
	bearer := flags.String("bearer-env", "", "send the remote server the bearer token in this `variable`")
	headers := flags.StringArray("header-env", nil, "`Name=VARIABLE`: send the remote server this header if the variable is set; may be repeated")
	return func(_ context.Context, s *standalone) error {
		if s.remote == nil && (*bearer != "" || len(*headers) > 0) {
			return usageErrorf("--bearer-env and --header-env need --upstream")
		}
		add := func(name, prefix, variable string) error {
			if err := addUpstreamHeader(s.remote.Header, name+": "+prefix+os.Getenv(variable)); err != nil {
				return usageErrorf("the header from %s %v", variable, err)
			}
			return nil
		}
		for _, pair := range *headers {
			if name, variable, ok := strings.Cut(pair, "="); !ok {
				return usageErrorf("--header-env takes Name=VARIABLE")
			} else if os.Getenv(variable) == "" {
				continue
			} else if err := add(name, "", variable); err != nil {
				return err
			}
		}
		if *bearer == "" {
			return nil
		} else if os.Getenv(*bearer) == "" {
			return fmt.Errorf("--bearer-env: %s is not set", *bearer)
		}
		return add("Authorization", "Bearer ", *bearer)
	}
}
